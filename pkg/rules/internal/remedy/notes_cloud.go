package remedy

// ExternalCloud is the hint for a built-in cloud provider that a release no longer has.
var ExternalCloud = Note{
	lead: "Do not just remove it: the provider's external cloud controller manager has to take over Nodes and load balancers first.",
}

package remedy

// The notes on the components' arguments.
var (
	CheckTheName  = Note{"Check how it is spelt, and which component and release it is meant for."}
	InertGate     = Note{"Taking it out changes nothing. A component takes its gates in the argument feature-gates."}
	ExternalCloud = Note{
		"Do not just remove it: the provider's external cloud controller manager has to take over Nodes and load balancers first.",
	}
)

// The edits of a file that check has judged.
var (
	RemoveFromFile  = Note{"Remove it from this file."}
	CISProfile      = Note{"Write cis in its place."}
	BareHost        = Note{"Write it without a scheme or a port."}
	OlderAPIVersion = Note{"Unless a newer kubeadm reads it, write the file in kubeadm.k8s.io/v1beta3."}
	UseServersValue = Note{"Give this file the servers' value, unless it is for another cluster."}
)

package releases

// removedValues are sorted by name, as the table is. The programs of every release that was run bear them out.
var removedValues = map[list][]Entry{
	// Most old versions stay registered after they are no longer served, and the API server takes those.
	{"kube-apiserver", API}: {
		{Name: "auditregistration.k8s.io/v1alpha1", Span: Span{Until: 19}},
		{Name: "batch/v2alpha1", Span: Span{Until: 21}},
		{Name: "coordination.k8s.io/v1alpha1", Span: Span{Until: 32}},
		{Name: "discovery.k8s.io/v1alpha1", Span: Span{Until: 21}},
		{Name: "flowcontrol.apiserver.k8s.io/v1alpha1", Span: Span{Until: 29}},
		{Name: "networking.k8s.io/v1alpha1", Span: Span{Until: 34}},
		{Name: "resource.k8s.io/v1alpha1", Span: Span{Until: 27}},
		{Name: "resource.k8s.io/v1alpha2", Span: Span{Until: 31}},
		{Name: "settings.k8s.io/v1alpha1", Span: Span{Until: 20}},
	},
	// From 1.29 they are switched off, but until their removal a gate brings them back.
	{"kube-controller-manager", Provider}: {
		{Name: "aws", Span: Span{Until: 27}, Successor: "external"},
		{Name: "azure", Span: Span{Until: 30}, Successor: "external"},
		{Name: "external"},
		{Name: "gce", Span: Span{Until: 31}, Successor: "external"},
		{Name: "openstack", Span: Span{Until: 26}, Successor: "external"},
		{Name: "vsphere", Span: Span{Until: 30}, Successor: "external"},
	},
}

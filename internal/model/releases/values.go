package releases

// removedValues are sorted by name, as the table is.
var removedValues = map[list][]Entry{
	// Most old versions stay registered after they are no longer served, and the API server takes those.
	// The rows from 1.35 are from the tags of k8s.io/api. The real programs confirm the others.
	{"kube-apiserver", API}: {
		{Name: "auditregistration.k8s.io/v1alpha1", Span: Span{Until: 19}},
		{Name: "autoscaling/v2beta1", Span: Span{Until: 36}},
		{Name: "autoscaling/v2beta2", Span: Span{Until: 36}},
		{Name: "batch/v2alpha1", Span: Span{Until: 21}},
		{Name: "coordination.k8s.io/v1alpha1", Span: Span{Until: 32}},
		{Name: "discovery.k8s.io/v1alpha1", Span: Span{Until: 21}},
		{Name: "flowcontrol.apiserver.k8s.io/v1alpha1", Span: Span{Until: 29}},
		{Name: "networking.k8s.io/v1alpha1", Span: Span{Until: 34}},
		{Name: "resource.k8s.io/v1alpha1", Span: Span{Until: 27}},
		{Name: "resource.k8s.io/v1alpha2", Span: Span{Until: 31}},
		{Name: "scheduling.k8s.io/v1alpha1", Span: Span{Until: 36}},
		{Name: "scheduling.k8s.io/v1alpha2", Span: Span{Until: 37}},
		{Name: "settings.k8s.io/v1alpha1", Span: Span{Until: 20}},
		{Name: "storagemigration.k8s.io/v1alpha1", Span: Span{Until: 35}},
	},
	// Before 1.29 the API server does not check the name when it starts.
	{"kube-apiserver", Provider}: {
		{Name: "aws", Span: Span{Until: 29}, Successor: "external"},
		{Name: "azure", Span: Span{Until: 30}, Successor: "external"},
		{Name: "external"},
		{Name: "gce", Span: Span{Until: 31}, Successor: "external"},
		{Name: "openstack", Span: Span{Until: 29}, Successor: "external"},
		{Name: "vsphere", Span: Span{Until: 30}, Successor: "external"},
	},
	{"kube-controller-manager", Provider}: cloudProviders,
	{"kubelet", Provider}:                 cloudProviders,
	// These are from RKE2's source.
	{"rke2", Profile}: {
		{Name: "cis"},
		{Name: "cis-1.23", Span: Span{Until: 30}, Successor: "cis"},
		{Name: "cis-1.5", Span: Span{Until: 25}},
		{Name: "cis-1.6", Span: Span{Until: 25}},
	},
}

var cloudProviders = []Entry{
	{Name: "aws", Span: Span{Until: 27}, Successor: "external"},
	{Name: "azure", Span: Span{Until: 30}, Successor: "external"},
	{Name: "external"},
	{Name: "gce", Span: Span{Until: 31}, Successor: "external"},
	{Name: "openstack", Span: Span{Until: 26}, Successor: "external"},
	{Name: "vsphere", Span: Span{Until: 30}, Successor: "external"},
}

// CloudProvidersDisabledSince is the minor from which the remaining built-in cloud providers are off by default.
const CloudProvidersDisabledSince = 29

// CloudProviderGates returns the feature gates that must be false for a component to start with such a provider.
// The kubelet is left out, because its gates are usually in its configuration file, and not among its flags.
func CloudProviderGates(component string) []string {
	switch component {
	case "kube-apiserver":
		return []string{"DisableCloudProviders", "DisableKubeletCloudCredentialProviders"}
	case "kube-controller-manager":
		return []string{"DisableCloudProviders"}
	}
	return nil
}

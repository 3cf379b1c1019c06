package facts

import "maps"

// Evidence is a part of a cluster that a rule may need, and that a source may fail to get. It reads as a noun in a sentence.
type Evidence string

// What is read from the API.
const (
	StoredConfig    Evidence = "ConfigMap kubeadm-config"
	ServingSecret   Evidence = "the serving Secret"
	SecretChanges   Evidence = "the serving Secret's changes"
	Nodes           Evidence = "the Nodes"
	KubeletVersions Evidence = "the kubelets' versions"
	DiscoveryInfo   Evidence = "cluster-info"
	Pods            Evidence = "the control plane's Pods"
	KubeadmRBAC     Evidence = "kubeadm's roles and bindings"
	KubeletSettings Evidence = "ConfigMap kubelet-config"
	ProxyConfig     Evidence = "ConfigMap kube-proxy"
	Lease           Evidence = "the controller manager's Lease"
	Service         Evidence = "the Service kubernetes"
	Addresses       Evidence = "the API servers' addresses"
	RootCA          Evidence = "kube-root-ca.crt"
	Events          Evidence = "the Nodes' Events"
	StorageSize     Evidence = "the size of etcd's database"
	DryRuns         Evidence = "a dry run of the upgrade's writes"
)

// What the engine finds lacking by itself, because it comes from each server, or from certlatch's own tables.
const (
	ServerAnswers Evidence = "each API server's certificate and token keys"
	NodeFiles     Evidence = "the nodes' files"
	KubeletFiles  Evidence = "the kubelets' flags and config.yaml"
	EtcdStatus    Evidence = "etcd's members and alarms"
	ServerArgs    Evidence = "the servers' arguments"
	ReleaseTable  Evidence = "what the target release refuses"
)

// Why evidence can be lacking, besides a failed read.
const (
	// Absent is for an object that does not exist.
	Absent = "not found"
	// Forbidden is for one that the user may not read.
	Forbidden = "forbidden"
	// NotAsked is for one that the user chose not to read.
	NotAsked = "not asked"
)

// Miss notes that some evidence was looked for in vain. why is a few words, such as Forbidden.
func (a *Assembler) Miss(evidence Evidence, why string) {
	if a.missed == nil {
		a.missed = map[Evidence]string{}
	}
	a.missed[evidence] = why
}

// Missed says why some evidence is lacking. It is empty if that is there, or was never looked for.
func (f Facts) Missed(evidence Evidence) string { return f.missed[evidence] }

// CouldNotRead reports whether some evidence may well exist, and was looked for in vain.
func (f Facts) CouldNotRead(evidence Evidence) bool {
	return f.missed[evidence] != "" && f.missed[evidence] != Absent
}

// FailedToRead is CouldNotRead, except for what the user chose not to read.
func (f Facts) FailedToRead(evidence Evidence) bool {
	return f.CouldNotRead(evidence) && f.missed[evidence] != NotAsked
}

// AllMissed returns why each kind of evidence is lacking. The caller must not change it.
func (f Facts) AllMissed() map[Evidence]string { return f.missed }

// Without returns the facts with one more kind of evidence noted as lacking.
func (f Facts) Without(evidence Evidence, why string) Facts {
	missed := map[Evidence]string{evidence: why}
	maps.Copy(missed, f.missed)
	f.missed = missed
	return f
}

// OfUnreadCluster returns the facts about a cluster of which nothing was read, for one reason.
func OfUnreadCluster(why string) (known Facts) {
	for _, evidence := range []Evidence{Nodes, KubeletVersions, DiscoveryInfo, Pods, KubeadmRBAC, KubeletSettings, ProxyConfig, Lease, Service, Addresses, DryRuns} {
		known = known.Without(evidence, why)
	}
	return known
}

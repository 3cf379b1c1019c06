package facts

// Evidence is a part of a cluster that a rule may need, and that a source may fail to get. It reads as a noun in a sentence.
type Evidence string

// The kinds of evidence.
const (
	Nodes         Evidence = "the Nodes"
	DiscoveryInfo Evidence = "cluster-info"
	Pods          Evidence = "the control plane's Pods"
	KubeadmsOwn   Evidence = "kubeadm's other objects"
	Addresses     Evidence = "the API servers' addresses"
	RootCA        Evidence = "kube-root-ca.crt"
	Events        Evidence = "the Nodes' Events"
)

// Absent is why an object that does not exist was missed.
const Absent = "not found"

// Miss notes that some evidence was looked for in vain. why is a word or two, such as "forbidden".
func (a *Assembler) Miss(evidence Evidence, why string) {
	if a.missed == nil {
		a.missed = map[Evidence]string{}
	}
	a.missed[evidence] = why
}

// Missed says why some evidence is lacking. It is empty if that is there, or was never looked for.
func (f Facts) Missed(evidence Evidence) string { return f.missed[evidence] }

package rule

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/nodereport"
)

// Node is a server: a Node with the control-plane, master or etcd role.
type Node struct {
	Name    string
	Created time.Time
	// ControlPlane is false for a Node that only runs etcd.
	ControlPlane bool
	// Version is the whole kubeletVersion.
	Version   string
	Addresses []string
	// HasArgs is true for a k3s or RKE2 server that shows its arguments. The next three come from those.
	HasArgs                    bool
	TLSSANs                    []string
	ServiceCIDR, ClusterDomain string
	// Settings are those that k3s or RKE2 servers must share, after defaults, by flag name.
	Settings map[string]string
	// EncryptionState is the stage and the hash of such a server's encryption configuration. It is never printed.
	EncryptionState string
	// Report is what the node says of its files, or nil.
	Report *nodereport.Report
	// NotReady is true if the Node has a Ready condition, and that is not True.
	NotReady bool
}

// Discovery is what kube-public/cluster-info tells a node that joins.
type Discovery struct {
	// Server is a URL, and empty if cluster-info is unknown.
	Server string
	// CAs are the digests of the CAs' public keys.
	CAs []string
}

// Facts is what is known of a cluster. The zero value knows nothing. Facts never change once made.
type Facts struct {
	servers, controlPlane       []Node
	founder                     string
	founderGone, hasClusterInfo bool
	hosts                       map[string]string
	discovery                   Discovery
}

// kubeadm init registers the first Node, then creates cluster-info.
const foundingWindow = time.Hour

// NewFacts derives the facts from the servers and from when kube-public/cluster-info was created,
// which is zero if unknown.
func NewFacts(servers []Node, founded time.Time) Facts {
	facts := Facts{hosts: map[string]string{}, hasClusterInfo: !founded.IsZero()}
	facts.servers = slices.SortedFunc(slices.Values(servers), func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	facts.servers = slices.CompactFunc(facts.servers, func(a, b Node) bool { return a.Name == b.Name })
	for _, node := range facts.servers {
		if node.ControlPlane {
			facts.controlPlane = append(facts.controlPlane, node)
		}
		for _, host := range append([]string{hostname.Short(node.Name)}, node.Addresses...) {
			facts.addHost(hostname.Canonical(host), node.Name)
		}
	}
	for _, node := range facts.servers {
		facts.hosts[hostname.Canonical(node.Name)] = node.Name
	}

	if len(facts.controlPlane) > 0 {
		oldest := slices.MinFunc(facts.controlPlane, func(a, b Node) int { return a.Created.Compare(b.Created) })
		switch {
		case !founded.IsZero() && oldest.Created.After(founded):
			facts.founderGone = true
		case founded.IsZero() || founded.Sub(oldest.Created) <= foundingWindow:
			facts.founder = oldest.Name
		}
	}
	return facts
}

func (f Facts) addHost(host, node string) {
	if other, taken := f.hosts[host]; taken && other != node {
		node = ""
	}
	f.hosts[host] = node
}

// Servers returns all servers, by name.
func (f Facts) Servers() []Node { return f.servers }

// ControlPlane returns the servers that run the control plane, by name.
func (f Facts) ControlPlane() []Node { return f.controlPlane }

// Founder returns the name of the Node on which kubeadm init ran, or "" if that is gone or unknown.
func (f Facts) Founder() string { return f.founder }

// FounderGone reports whether every control-plane Node is younger than the cluster.
func (f Facts) FounderGone() bool { return f.founderGone }

// MadeByKubeadm reports whether the cluster has what kubeadm init leaves, and no k3s or RKE2 server.
func (f Facts) MadeByKubeadm() bool {
	return f.hasClusterInfo && len(f.controlPlane) > 0 && !slices.ContainsFunc(f.servers, Node.IsK3sOrRKE2)
}

// IsK3sOrRKE2 goes by the version.
func (n Node) IsK3sOrRKE2() bool {
	return strings.Contains(n.Version, "+k3s") || strings.Contains(n.Version, "+rke2")
}

// WithDiscovery returns the facts with the content of cluster-info.
func (f Facts) WithDiscovery(discovery Discovery) Facts {
	f.discovery = discovery
	return f
}

// Discovery returns the content of cluster-info.
func (f Facts) Discovery() Discovery { return f.discovery }

// NoteOnDownNodes ends a message that rests on these nodes' reports. It starts with a space, and is empty if none is down.
func (f Facts) NoteOnDownNodes(names ...string) string {
	var down []string
	for _, name := range names {
		i, found := slices.BinarySearchFunc(f.servers, name, func(node Node, name string) int { return cmp.Compare(node.Name, name) })
		if found && f.servers[i].NotReady && !slices.Contains(down, name) {
			down = append(down, name)
		}
	}
	if len(down) == 0 {
		return ""
	}
	return " " + text.List(down) + text.ByCount(down, " is", " are") + " down (NotReady). If a node is gone for good, deleting its Node settles this."
}

// NoteOnDownControlPlane is NoteOnDownNodes for a message that rests on the reports of all control-plane nodes.
func (f Facts) NoteOnDownControlPlane() string {
	var names []string
	for _, node := range f.controlPlane {
		names = append(names, node.Name)
	}
	return f.NoteOnDownNodes(names...)
}

// NodeAt returns the name of the one server that has this name, short name or address, or "".
func (f Facts) NodeAt(host string) string { return f.hosts[hostname.Canonical(host)] }

// Hosts yields every name, short name and address of a server, in lower case and in no order.
func (f Facts) Hosts() iter.Seq[string] { return maps.Keys(f.hosts) }

// CertificatesWithout returns the control-plane nodes that report an API server certificate without a name, and
// those whose certificate is unknown.
func (f Facts) CertificatesWithout(host string, now time.Time) (lacking, unknown []string) {
	for _, node := range f.controlPlane {
		switch {
		case !node.Report.CountsAt(now) || len(node.Report.Names) == 0:
			unknown = append(unknown, node.Name)
		case !hostname.Covers(node.Report.Names, host):
			lacking = append(lacking, node.Name)
		}
	}
	return lacking, unknown
}

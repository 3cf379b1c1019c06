package rule

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/hostname"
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
	// Report is what the node says of its etcd files, or nil.
	Report *nodereport.Report
}

// Facts is what is known of a cluster. The zero value knows nothing. Facts never change once made.
type Facts struct {
	servers, controlPlane       []Node
	founder                     string
	founderGone, hasClusterInfo bool
	hosts                       map[string]string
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
	isRancher := func(node Node) bool {
		return strings.Contains(node.Version, "+k3s") || strings.Contains(node.Version, "+rke2")
	}
	return f.hasClusterInfo && len(f.controlPlane) > 0 && !slices.ContainsFunc(f.servers, isRancher)
}

// NodeAt returns the name of the one server that has this name, short name or address, or "".
func (f Facts) NodeAt(host string) string { return f.hosts[hostname.Canonical(host)] }

// Hosts yields every name, short name and address of a server, in lower case and in no order.
func (f Facts) Hosts() iter.Seq[string] { return maps.Keys(f.hosts) }

// Package facts is what is known of a cluster: its servers, what was observed of each, and the history of its
// serving certificate. An [Assembler] collects it, whether from watches, from one read or from files.
package facts

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
)

// Facts is what is known of a cluster. The zero value knows nothing. Facts never change once made.
type Facts struct {
	servers, controlPlane       []Server
	founder                     string
	founderGone, hasClusterInfo bool
	hosts                       map[string]string
	discovery                   Discovery
	running                     Running
	missed                      map[Evidence]string
}

// kubeadm init registers the first Node, then creates cluster-info.
const foundingWindow = time.Hour

// NewFacts derives the facts from the servers and from when kube-public/cluster-info was created,
// which is zero if unknown.
func NewFacts(servers []Server, founded time.Time) Facts {
	facts := Facts{hosts: map[string]string{}, hasClusterInfo: !founded.IsZero()}
	facts.servers = slices.SortedStableFunc(slices.Values(servers), func(a, b Server) int { return cmp.Compare(a.Name, b.Name) })
	facts.servers = slices.CompactFunc(facts.servers, func(a, b Server) bool { return a.Name == b.Name })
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
		oldest := slices.MinFunc(facts.controlPlane, func(a, b Server) int { return a.Created.Compare(b.Created) })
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
func (f Facts) Servers() []Server { return f.servers }

// ControlPlane returns the servers that run the control plane, by name.
func (f Facts) ControlPlane() []Server { return f.controlPlane }

// Founder returns the name of the Node on which kubeadm init ran, or "" if that is gone or unknown.
func (f Facts) Founder() string { return f.founder }

// FounderGone reports whether every control-plane Node is younger than the cluster.
func (f Facts) FounderGone() bool { return f.founderGone }

// MadeByKubeadm reports whether the cluster has what kubeadm init leaves, and no k3s or RKE2 server. Other installers
// make cluster-info too, so where the pods were looked for, they must be kubeadm's.
func (f Facts) MadeByKubeadm() bool {
	if !f.hasClusterInfo || len(f.controlPlane) == 0 || f.HasK3sOrRKE2() {
		return false
	}
	lookedForPods := f.running.Pods != nil || f.CouldNotRead(Pods)
	return !lookedForPods || f.HasKubeadmsPods()
}

// HasK3sOrRKE2 reports whether any server is one of those.
func (f Facts) HasK3sOrRKE2() bool { return slices.ContainsFunc(f.servers, Server.IsK3sOrRKE2) }

// WithReport returns the facts with another report for one server.
func (f Facts) WithReport(name string, report *Report) Facts {
	f.servers, f.controlPlane = slices.Clone(f.servers), slices.Clone(f.controlPlane)
	for _, servers := range [][]Server{f.servers, f.controlPlane} {
		for i := range servers {
			if servers[i].Name == name {
				servers[i].Report = report
			}
		}
	}
	return f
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
		if f.Server(name).NotReady && !slices.Contains(down, name) {
			down = append(down, name)
		}
	}
	if len(down) == 0 {
		return ""
	}
	return " " + text.List(down) + text.ByCount(down, " is", " are") + " down (NotReady), so that may be out of date."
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

// CertificatesWithout returns the control-plane nodes that have an API server certificate without a name, and
// those whose certificate is unknown.
func (f Facts) CertificatesWithout(host string, now time.Time) (lacking, unknown []string) {
	for _, node := range f.controlPlane {
		switch names := node.Names(now); {
		case names == nil:
			unknown = append(unknown, node.Name)
		case !hostname.Covers(names, host):
			lacking = append(lacking, node.Name)
		}
	}
	return lacking, unknown
}

// OldestVersion returns the lowest of the servers' versions, or "".
func (f Facts) OldestVersion() (oldest string) {
	for _, server := range f.servers {
		if version := kubeadmconfig.Release(server.RunningVersion()); version != nil && (oldest == "" || version.LessThan(kubeadmconfig.Release(oldest))) {
			oldest = server.RunningVersion()
		}
	}
	return oldest
}

// Server returns the one of that name, or zero.
func (f Facts) Server(name string) Server {
	if i, found := slices.BinarySearchFunc(f.servers, name, func(s Server, name string) int { return cmp.Compare(s.Name, name) }); found {
		return f.servers[i]
	}
	return Server{}
}

// HasClusterInfo is false if cluster-info is missing or unknown, so that the Founder is only a guess.
func (f Facts) HasClusterInfo() bool { return f.hasClusterInfo }

package facts

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ClusterInfo is the ConfigMap in kube-public whose age tells when the cluster was founded.
const ClusterInfo = "cluster-info"

// Assembler collects the facts. The zero value is ready, and a Node may be added twice.
type Assembler struct {
	servers   []Server
	founded   time.Time
	discovery Discovery
	missed    map[Evidence]string
}

// AddNode takes a Node, and passes over a worker.
func (a *Assembler) AddNode(node *corev1.Node) {
	if server, ok := ServerOf(node); ok {
		a.AddServer(server)
	}
}

// AddServer takes a Node that ServerOf has already cut down.
func (a *Assembler) AddServer(server Server) { a.servers = append(a.servers, server) }

// AddClusterInfo takes when kube-public/cluster-info was created.
func (a *Assembler) AddClusterInfo(created metav1.Time) {
	if !created.IsZero() {
		a.founded = created.Time
	}
}

// AddDiscovery takes the content of cluster-info, as DiscoveryOf has read it.
func (a *Assembler) AddDiscovery(discovery Discovery) { a.discovery = discovery }

// Facts returns what follows from all that was added.
func (a *Assembler) Facts() Facts {
	facts := NewFacts(a.servers, a.founded).WithDiscovery(a.discovery)
	facts.missed = maps.Clone(a.missed)
	return facts
}

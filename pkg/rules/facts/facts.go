// Package facts assembles what the rules know of a cluster from its Nodes and cluster-info,
// whether those come from watches, from one read or from files.
package facts

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// ClusterInfo is the ConfigMap in kube-public whose age tells when the cluster was founded.
const ClusterInfo = "cluster-info"

// Assembler collects the facts. The zero value is ready, and a Node may be added twice.
type Assembler struct {
	servers   []rule.Node
	founded   time.Time
	discovery rule.Discovery
}

// AddNode takes a Node, and passes over a worker.
func (a *Assembler) AddNode(node *corev1.Node) {
	if server, ok := Server(node); ok {
		a.AddServer(server)
	}
}

// AddServer takes a Node that Server has already cut down.
func (a *Assembler) AddServer(server rule.Node) { a.servers = append(a.servers, server) }

// AddClusterInfo takes when kube-public/cluster-info was created.
func (a *Assembler) AddClusterInfo(created metav1.Time) {
	if !created.IsZero() {
		a.founded = created.Time
	}
}

// AddDiscovery takes the content of cluster-info, as Discovery has read it.
func (a *Assembler) AddDiscovery(discovery rule.Discovery) { a.discovery = discovery }

// Facts returns what follows from all that was added.
func (a *Assembler) Facts() rule.Facts {
	return rule.NewFacts(a.servers, a.founded).WithDiscovery(a.discovery)
}

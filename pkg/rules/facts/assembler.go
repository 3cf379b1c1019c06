package facts

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

// ClusterInfo is the ConfigMap in kube-public whose age tells when the cluster was founded.
const ClusterInfo = "cluster-info"

// Assembler collects the facts. The zero value is ready, and a Node may be added twice.
type Assembler struct {
	servers   []Server
	founded   time.Time
	discovery Discovery
	running   Running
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
	servers := slices.Concat(a.servers, a.running.Unlabelled)
	for i, server := range servers {
		if pods := a.running.Pods[server.Name]; pods != nil {
			servers[i].Pods, servers[i].ControlPlane = pods, server.ControlPlane || pods[kubeadmconfig.APIServer].Exists()
		}
		servers[i].Answer = cmp.Or(a.running.Answers[server.Name], server.Answer)
	}
	facts := NewFacts(servers, a.founded).WithDiscovery(a.discovery)
	facts.missed, facts.running = maps.Clone(a.missed), a.running
	return facts
}

package facts

import (
	"crypto/x509"
	"time"
)

// Running is what a survey of a live cluster adds to its Nodes. Any part may be empty.
type Running struct {
	// Pods are by node and component, and Answers by node.
	Pods    map[string]map[string]Pod
	Answers map[string]*Answer
	// Unlabelled are the Nodes that run a control-plane pod, and have no role label.
	Unlabelled []Server
	// Expiring and ExpiringCAs are the Nodes on which k3s or RKE2 warns that a certificate, or a CA, will expire.
	Expiring, ExpiringCAs []string
	Kubeadm               KubeadmObjects
	// RootCAs are those in kube-root-ca.crt.
	RootCAs []*x509.Certificate
	// StalledSince is when the controller manager last renewed its Lease, if it has stopped doing that.
	StalledSince time.Time
	// ServiceAddress is the ClusterIP of the Service kubernetes, or empty.
	ServiceAddress string

	// The rest is read only before an upgrade. Kubelets has the names of all Nodes, workers too, by their kubelet's minor.
	Kubelets map[uint][]string
	// StorageBytes is the size of etcd's database, or zero.
	StorageBytes float64
	Refusals     []Refusal

	Missed map[Evidence]string
}

// Answer is what one API server showed at its own address.
type Answer struct {
	Address string
	// Served is its certificate and those above it. It is nil if the server was not reached.
	Served []*x509.Certificate
	// Failure says why it was not reached, or did not show everything.
	Failure string
	// TokenKeys are the IDs of the keys that it accepts, or nil.
	TokenKeys []string
	// Encryption tells one encryption file from another, or is empty. It could test a guess, so it is never printed.
	Encryption string
}

// Refusal is one of an upgrade's writes that admission refused in a dry run.
type Refusal struct {
	// Object is such as "ConfigMap kubelet-config", and Node is set for a mirror pod or a Node.
	Object, Node string
	// By names the webhook or the policy, and Message is what the API server said.
	By, Message string
}

// KubeadmObjects is what kubeadm reads besides kubeadm-config.
type KubeadmObjects struct {
	// Missing are those of KubeadmRoles that are absent, or that no longer grant what they should.
	Missing []Role
	// Kubelet is what kubelet-config holds. KubeletFault says why kubeadm could not decode it.
	Kubelet            KubeletConfig
	KubeletFault       string
	LacksKubeletConfig bool
	// ProxyServer is the URL in kube-proxy's ConfigMap, or empty.
	ProxyServer string
}

// Role is one of the roles and bindings that kubeadm makes, and relies on later.
type Role struct {
	Resource, Namespace, Name string
	// Subject is whom a binding must name.
	Subject string
	// Since is the first minor that has it.
	Since uint
}

const joiningNodes = "system:bootstrappers:kubeadm:default-node-token"

// The bindings whose lack does something else than stop a join.
var (
	AdminBinding         = Role{"clusterrolebindings", "", "kubeadm:cluster-admins", "kubeadm:cluster-admins", 29}
	AnonymousBinding     = Role{"rolebindings", "kube-public", "kubeadm:bootstrap-signer-clusterinfo", "system:anonymous", 0}
	KubeletClientBinding = Role{"clusterrolebindings", "", "kubeadm:apiserver-kubelet-client", "kube-apiserver-kubelet-client", 33}
)

// KubeadmRoles is all of them.
var KubeadmRoles = []Role{
	{"rolebindings", "kube-system", "kubeadm:nodes-kubeadm-config", joiningNodes, 0},
	{"roles", "kube-system", "kubeadm:nodes-kubeadm-config", "", 0},
	{"rolebindings", "kube-system", "kubeadm:kubelet-config", joiningNodes, 25},
	{"roles", "kube-system", "kubeadm:kubelet-config", "", 25},
	{"clusterrolebindings", "", "kubeadm:get-nodes", joiningNodes, 0},
	{"clusterrolebindings", "", "kubeadm:kubelet-bootstrap", joiningNodes, 0},
	AdminBinding, AnonymousBinding, KubeletClientBinding,
}

// AddRunning takes a survey's findings.
func (a *Assembler) AddRunning(running Running) {
	a.running = running
	for evidence, why := range running.Missed {
		a.Miss(evidence, why)
	}
}

// Running returns the last survey's findings. What is about one server is in its Server too.
func (f Facts) Running() Running { return f.running }

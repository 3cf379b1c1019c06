package facts

import (
	"crypto/x509"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/model/yamlguard"
)

// Running is what a survey of a live cluster adds to its Nodes. Any part may be empty.
type Running struct {
	// Pods are by node and component, and Answers by node.
	Pods    map[string]map[string]Pod
	Answers map[string]*Answer
	// Unlabelled are the Nodes that run a control-plane pod, and have no role label.
	Unlabelled []Server
	// Expiring are the Nodes of which k3s says that a certificate is running out.
	Expiring []string
	Kubeadm  KubeadmObjects
	// RootCAs are those in kube-root-ca.crt.
	RootCAs []*x509.Certificate
	// StalledSince is when the controller manager last renewed its Lease, if it has stopped doing that.
	StalledSince time.Time
	// ServiceAddress is the ClusterIP of the Service kubernetes, or empty.
	ServiceAddress string
	// Reached is the host:port through which the cluster was read.
	Reached string
	// Kubelets has the names of all Nodes, workers too, by their kubelet's minor. It is read only before an upgrade.
	Kubelets map[uint][]string
	Missed   map[Evidence]string
}

// Answer is what one API server showed at its own address.
type Answer struct {
	Address string
	// Served is its certificate and those above it. It is nil if the server was not reached, and Failure says why.
	Served  []*x509.Certificate
	Failure string
	// TokenKeys are the IDs of the keys that it accepts, or nil.
	TokenKeys []string
	// Encryption tells one encryption file from another, or is empty. It could test a guess, so it is never printed.
	Encryption string
}

// KubeadmObjects is what kubeadm reads besides kubeadm-config.
type KubeadmObjects struct {
	// Missing are those of KubeadmNeeds that are absent, or that no longer grant what they should.
	Missing []Need
	// KubeletFault says why kubeadm could not decode kubelet-config, and KubeletGates are the gates in it.
	KubeletFault string
	KubeletGates map[string]bool
	// ProxyServer is the URL in kube-proxy's ConfigMap, or empty.
	ProxyServer string
}

// Need is an object without which kubeadm fails.
type Need struct {
	Resource, Namespace, Name string
	// Group is whom a binding must name.
	Group        string
	StopsUpgrade bool
	// Since is the first minor that has it.
	Since uint
}

const joiningNodes = "system:bootstrappers:kubeadm:default-node-token"

// KubeletConfig is the one of KubeadmNeeds whose content is read.
var KubeletConfig = Need{"configmaps", "kube-system", "kubelet-config", "", true, 25}

// KubeadmNeeds is all of them.
var KubeadmNeeds = []Need{
	KubeletConfig,
	{"rolebindings", "kube-system", "kubeadm:nodes-kubeadm-config", joiningNodes, false, 0},
	{"roles", "kube-system", "kubeadm:nodes-kubeadm-config", "", false, 0},
	{"rolebindings", "kube-system", "kubeadm:kubelet-config", joiningNodes, false, 25},
	{"roles", "kube-system", "kubeadm:kubelet-config", "", false, 25},
	{"rolebindings", "kube-public", "kubeadm:bootstrap-signer-clusterinfo", "system:anonymous", false, 0},
	{"clusterrolebindings", "", "kubeadm:get-nodes", joiningNodes, false, 0},
	{"clusterrolebindings", "", "kubeadm:kubelet-bootstrap", joiningNodes, false, 0},
	{"clusterrolebindings", "", "kubeadm:cluster-admins", "kubeadm:cluster-admins", true, 29},
}

// AddKubeletConfig reads that ConfigMap as kubeadm does, which is laxly.
func (k *KubeadmObjects) AddKubeletConfig(configMap *corev1.ConfigMap) {
	var config kubeletv1beta1.KubeletConfiguration
	document := configMap.Data["kubelet"]
	err := yamlguard.CheckAliases(document)
	if err == nil {
		var converted []byte
		if converted, err = yaml.YAMLToJSON([]byte(document)); err == nil {
			err = utiljson.Unmarshal(converted, &config)
		}
	}
	switch k.KubeletGates = config.FeatureGates; {
	case err != nil:
		k.KubeletFault = strings.TrimPrefix(yamlguard.Cause(err), "json: ")
	case config.GroupVersionKind() != kubeletv1beta1.SchemeGroupVersion.WithKind("KubeletConfiguration"):
		k.KubeletFault = "its key kubelet holds no KubeletConfiguration"
	}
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

// Answers reports whether a host:port is known to lead to an API server.
func (f Facts) Answers(endpoint string) bool {
	return strings.EqualFold(endpoint, f.running.Reached) || slices.ContainsFunc(f.controlPlane, func(server Server) bool {
		return server.Answer != nil && server.Answer.Served != nil && server.Answer.Address == endpoint
	})
}

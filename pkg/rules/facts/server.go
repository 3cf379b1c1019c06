package facts

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/model/flags"
	"github.com/certlatch/certlatch/internal/text"
)

// Server is all that was observed of one control-plane or etcd Node, whatever the source.
type Server struct {
	Name    string
	Created time.Time
	// ControlPlane is false for a Node that only runs etcd. HasEtcdRole is true for a member of k3s's or RKE2's.
	ControlPlane, HasEtcdRole bool
	// Version is the whole kubeletVersion.
	Version string
	// Addresses are of any kind, and InternalIPs those of them that the machine itself has.
	Addresses, InternalIPs []string
	// HasArgs is true for a k3s or RKE2 server that shows its arguments. The next three come from those.
	HasArgs                    bool
	TLSSANs                    []string
	ServiceCIDR, ClusterDomain string
	// Settings are those that k3s or RKE2 servers must share, after defaults, by flag name.
	Settings map[string]string
	// EncryptionState is the stage and the hash of such a server's encryption configuration. It is never printed.
	EncryptionState string
	// Report is what the node says of its files, or nil.
	Report *Report
	// NotReady is true if the Node has a Ready condition, and that is not True.
	NotReady bool
	// Since is when it last became ready, or stopped being so. IsStarting is true if its kubelet itself says that it is not.
	Since      time.Time
	IsStarting bool
	// Unlabelled is true if only its pods show that it is a server.
	Unlabelled bool
	// CRISocket is kubeadm's annotation, and Runtime what the kubelet says that it uses.
	CRISocket, Runtime string
	// Args are a k3s or RKE2 server's. EtcdFault is why that is no healthy voting member of etcd, or empty.
	Args      flags.Flags
	EtcdFault string
	// Pods are the mirrors of its static pods, by component. Answer is nil unless its API server was asked.
	Pods   map[string]Pod
	Answer *Answer
}

// IsK3sOrRKE2 goes by the version.
func (s Server) IsK3sOrRKE2() bool {
	return strings.Contains(s.Version, "+k3s") || strings.Contains(s.Version, "+rke2")
}

const (
	controlPlaneLabel = "node-role.kubernetes.io/control-plane"
	masterLabel       = "node-role.kubernetes.io/master"
	etcdLabel         = "node-role.kubernetes.io/etcd"
)

// RoleLabels returns the labels of which a server has at least one. A selector has no OR, so each takes its own request.
func RoleLabels() []string { return []string{controlPlaneLabel, masterLabel, etcdLabel} }

// ServerOf cuts a Node down to what the rules use. It returns false for a worker.
func ServerOf(node *corev1.Node) (Server, bool) {
	has := func(label string) bool {
		_, found := node.Labels[label]
		return found
	}
	server := Server{
		Name:         node.Name,
		Created:      node.CreationTimestamp.Time,
		ControlPlane: has(controlPlaneLabel) || has(masterLabel),
		HasEtcdRole:  has(etcdLabel),
		Version:      text.WithoutKey(node.Status.NodeInfo.KubeletVersion),
		CRISocket:    node.Annotations["kubeadm.alpha.kubernetes.io/cri-socket"],
		Runtime:      node.Status.NodeInfo.ContainerRuntimeVersion,
		Report:       ParseReport(node.Annotations[ReportAnnotation]),
	}
	for _, address := range node.Status.Addresses {
		server.Addresses = append(server.Addresses, address.Address)
		if address.Type == corev1.NodeInternalIP {
			server.InternalIPs = append(server.InternalIPs, address.Address)
		}
	}
	for _, condition := range node.Status.Conditions {
		switch {
		case condition.Status == corev1.ConditionTrue && condition.Type == corev1.NodeReady:
			server.Since = condition.LastTransitionTime.Time
		case condition.Status == corev1.ConditionTrue:
		case condition.Type == "EtcdIsVoter":
			server.EtcdFault = cmp.Or(condition.Reason, "no reason is given")
		case condition.Type == corev1.NodeReady:
			server.NotReady, server.Since, server.IsStarting = true, condition.LastTransitionTime.Time, condition.Reason == "KubeletNotReady"
		}
	}
	for _, program := range []string{k3s, rke2} {
		var words []string
		if json.Unmarshal([]byte(node.Annotations[program+".io/node-args"]), &words) != nil {
			continue
		}
		args := flags.Parse(words)
		server.HasArgs, server.Args, server.TLSSANs = true, args, args.List("tls-san")
		server.ServiceCIDR, server.ClusterDomain = strings.Join(args.List("service-cidr"), ","), args.Last("cluster-domain")
		// A server signs for these too, whether or not its Node shows them.
		server.Addresses = slices.Concat(server.Addresses, args.List("advertise-address"), args.List("node-external-ip"))
		server.Settings = sharedSettings(program, server, node.Annotations[program+".io/node-env"])
		server.EncryptionState = node.Annotations[program+".io/encryption-config-hash"]
	}
	server.Unlabelled = !server.ControlPlane && !server.HasEtcdRole
	return server, !server.Unlabelled
}

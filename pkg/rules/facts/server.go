package facts

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/nodereport"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const (
	controlPlaneLabel = "node-role.kubernetes.io/control-plane"
	masterLabel       = "node-role.kubernetes.io/master"
	etcdLabel         = "node-role.kubernetes.io/etcd"
)

// RoleLabels returns the labels of which a server has at least one. A selector has no OR, so each takes its own request.
func RoleLabels() []string { return []string{controlPlaneLabel, masterLabel, etcdLabel} }

// Server cuts a Node down to what the rules use. It returns false for a worker.
func Server(node *corev1.Node) (rule.Node, bool) {
	has := func(label string) bool {
		_, found := node.Labels[label]
		return found
	}
	server := rule.Node{
		Name:         node.Name,
		Created:      node.CreationTimestamp.Time,
		ControlPlane: has(controlPlaneLabel) || has(masterLabel),
		Version:      text.WithoutKey(node.Status.NodeInfo.KubeletVersion),
		Report:       nodereport.Parse(node.Annotations[nodereport.Annotation]),
	}
	for _, address := range node.Status.Addresses {
		server.Addresses = append(server.Addresses, address.Address)
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			server.NotReady = condition.Status != corev1.ConditionTrue
		}
	}
	for _, program := range []string{k3s, rke2} {
		var args []string
		if json.Unmarshal([]byte(node.Annotations[program+".io/node-args"]), &args) == nil {
			addArgs(&server, args)
			server.Settings = sharedSettings(program, args, node.Annotations[program+".io/node-env"])
			server.EncryptionState = node.Annotations[program+".io/encryption-config-hash"]
		}
	}
	return server, server.ControlPlane || has(etcdLabel)
}

func addArgs(server *rule.Node, args []string) {
	server.HasArgs = true
	server.TLSSANs = flagValues(args, "--tls-san")
	server.ServiceCIDR = strings.Join(flagValues(args, "--service-cidr"), ",")
	// A flag on the command line comes after the same key from the configuration file, and wins.
	for _, domain := range flagValues(args, "--cluster-domain") {
		server.ClusterDomain = domain
	}
	// A server signs for these too, whether or not its Node shows them.
	server.Addresses = slices.Concat(server.Addresses, flagValues(args, "--advertise-address"), flagValues(args, "--node-external-ip"))
}

// flagValues returns all values of a flag, which may be repeated, joined by = or hold a comma list.
func flagValues(args []string, flag string) []string {
	var values []string
	for i, arg := range args {
		list, found := strings.CutPrefix(arg, flag+"=")
		if arg == flag && i+1 < len(args) {
			list, found = args[i+1], true
		}
		if found {
			values = append(values, strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })...)
		}
	}
	return values
}

package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestConfigInvalidValue(t *testing.T) {
	// The end-to-end tests put many more values to real kubeadm.
	large := "networking: {serviceSubnet: 10.0.0.0/8}"
	const p384 = "encryptionAlgorithm: ECDSA-P384"
	testRule(t, "config-invalid-value", []edit{
		{name: "the defaults", proposed: local},
		{name: "a stray dot", proposed: local + "networking: {podSubnet: 10.60.0.0./16}", want: rule.Deny, says: "10.60.0.0./16 is not a subnet"},
		{name: "a large Service range", proposed: local + large, want: rule.Deny, says: "Use /12"},
		{name: "the same, on a newer version", proposed: replace(local, "v1.34.3", "v1.45.0") + large},
		{name: "the same, on the newest known", proposed: onRelease("1.37.0") + large, want: rule.Deny},
		{name: "an algorithm too early", proposed: onRelease("1.32.3") + p384, want: rule.Deny, says: "comes only with kubeadm 1.34"},
		{name: "the next kubeadm's algorithm", proposed: onRelease("1.33.0") + p384},
		{name: "an algorithm that v1beta3 ignores", proposed: onRelease("1.30.3") + p384},
		{name: "an algorithm beyond the table", proposed: onRelease("1.45.0") + "encryptionAlgorithm: Novel"},
		{name: "a placeholder", proposed: local + "etcd: {local: {peerCertSANs: ['{{ ds.meta_data.hostname }}']}}", want: rule.Warn, says: "is a placeholder"},
		{name: "half a placeholder", proposed: local + "apiServer: {certSANs: ['{{ a']}", want: rule.Deny},
		{name: "a bare endpoint", proposed: local + "etcd: {external: {endpoints: ['192.0.2.1:2379', '[::1]:2379']}}"},
		{name: "a bare address", proposed: local + "etcd: {external: {endpoints: [192.0.2.1]}}", want: rule.Deny},
		{name: "a small range with smaller shares", proposed: local + "networking: {podSubnet: 10.0.0.0/25}\ncontrollerManager: {extraArgs: {node-cidr-mask-size: '26'}}"},
		{name: "local etcd that kubeadm ignores", proposed: founders + "  local: {dataDir: etcd}"},
	})
}

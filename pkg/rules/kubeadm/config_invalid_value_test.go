package kubeadm

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestConfigInvalidValue(t *testing.T) {
	// The end-to-end tests put many more values to real kubeadm.
	large := "networking: {serviceSubnet: 10.0.0.0/8}"
	testRule(t, configInvalidValue, []edit{
		{name: "the defaults", proposed: local},
		{name: "a stray dot", proposed: local + "networking: {podSubnet: 10.60.0.0./16}", want: rule.Deny, says: "10.60.0.0./16 is not a subnet"},
		{name: "a large Service range", proposed: local + large, want: rule.Deny, says: "Use /12"},
		{name: "the same, on a newer version", proposed: replace(local, "v1.34.3", "v1.35.0") + large},
		{name: "a small range with smaller shares", proposed: local + "networking: {podSubnet: 10.0.0.0/25}\ncontrollerManager: {extraArgs: {node-cidr-mask-size: '26'}}"},
		{name: "local etcd that kubeadm ignores", proposed: founders + "  local: {dataDir: etcd}"},
	})
}

package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestEtcdTopologyChanged(t *testing.T) {
	testRule(t, "etcd-topology-changed", []edit{
		{name: "section lost", stored: founders, proposed: local, want: rule.Deny},
		{name: "section misspelt", stored: founders, proposed: replace(founders, "external", "External"), want: rule.Deny},
		{name: "local beside external", stored: founders, proposed: founders + "  local: {}"},
		{name: "to external", stored: local, proposed: founders, want: rule.Warn},
		{name: "to unreadable", stored: founders, proposed: "]"},
	})
}

package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestNodeSpecificAddress(t *testing.T) {
	etcd := func(arg string) string { return local + "etcd: {local: {extraArgs: {" + arg + "}}}" }
	testRule(t, "node-specific-address", []edit{
		{name: "name", proposed: etcd("name: master02"), want: rule.Deny, says: "points at master02"},
		{name: "among URLs", proposed: etcd("listen-metrics-urls: 'http://127.0.0.1:2381,http://192.0.2.12:2381'"), want: rule.Deny, says: "master03"},
		{name: "initial cluster", proposed: etcd("initial-cluster: 'master01=https://198.51.100.1:2380'"), want: rule.Deny},
		{name: "scheduler", proposed: local + "scheduler: {extraArgs: {bind_address: 192.0.2.10}}", want: rule.Deny},
		{name: "one node", proposed: etcd("name: master01"), env: nodes("master01"), want: rule.Warn},
		{name: "every address", proposed: etcd("listen-client-urls: 'https://0.0.0.0:2379'")},
		{name: "a longer address", proposed: local + "apiServer: {extraArgs: {advertise-address: 192.0.2.100}}"},
		{name: "a generic name", proposed: etcd("advertise-client-urls: 'https://etcd:2379'"), env: nodes("etcd", "a")},
		{name: "another argument", proposed: local + "apiServer: {extraArgs: {etcd-servers: 'https://192.0.2.10:2379'}}"},
	})
}

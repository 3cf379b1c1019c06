package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestEtcdEndpointsLost(t *testing.T) {
	with := func(endpoints string) string { return local + "etcd: {external: {endpoints: [" + endpoints + "]}}" }
	testRule(t, "etcd-endpoints-lost", []edit{
		{name: "none", stored: with("https://a:2379"), proposed: with(""), want: rule.Deny, says: "It is empty"},
		{name: "an empty one", proposed: with("''"), want: rule.Deny},
		{name: "all replaced", stored: with("https://a:2379"), proposed: with("https://b:2379"), want: rule.Warn, says: "None of https://a:2379 is left"},
		{name: "one replaced", stored: with("https://a:2379, https://b:2379"), proposed: with("https://b:2379, https://c:2379")},
		{name: "respelt", stored: with("http://A:2379"), proposed: with("https://a:2379/")},
		{name: "the repair", stored: with(""), proposed: with("https://a:2379")},
		{name: "local etcd", stored: with("https://a:2379"), proposed: local},
	})
}

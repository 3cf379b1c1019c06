package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestConfigIgnoredField(t *testing.T) {
	const httpEndpoints = "etcd: {external: {endpoints: ['http://a'], httpEndpoints: ['http://a']}}"
	testRule(t, "config-ignored-field", []edit{
		{name: "all read", proposed: founders},
		{name: "a later release's", proposed: onRelease("1.33.0") + httpEndpoints, want: rule.Warn, says: "comes with 1.35"},
		{name: "what the next kubeadm stores", proposed: onRelease("1.34.3") + httpEndpoints},
		{name: "wrong case", proposed: local + "apiserver: {}", want: rule.Warn, says: "Spell it apiServer."},
	})
}

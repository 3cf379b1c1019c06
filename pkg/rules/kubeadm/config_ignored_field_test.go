package kubeadm

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestConfigIgnoredField(t *testing.T) {
	testRule(t, configIgnoredField, []edit{
		{name: "all read", proposed: founders},
		{name: "wrong case", proposed: local + "apiserver: {}", want: rule.Warn, says: "Spell it apiServer."},
	})
}

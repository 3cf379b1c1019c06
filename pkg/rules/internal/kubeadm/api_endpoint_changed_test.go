package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestAPIEndpointChanged(t *testing.T) {
	names := func(list string) string { return local + "apiServer: {certSANs: [" + list + "]}" }
	testRule(t, "api-endpoint-changed", []edit{
		{name: "kubeadm adds the port", stored: replace(founders, ":6443", ""), proposed: founders},
		{name: "changed", stored: founders, proposed: replace(founders, "api.", "lb."), want: rule.Warn, says: "to lb.example.com:6443"},
		{name: "removed", stored: founders, proposed: local, want: rule.Warn, says: "is removed"},
		{name: "added", stored: local, proposed: founders},
		{name: "name dropped", stored: names("a, b"), proposed: names("a, c"), want: rule.Warn, says: "will lack b."},
		{name: "names reordered", stored: names("a, B"), proposed: names("b, a")},
	})
}

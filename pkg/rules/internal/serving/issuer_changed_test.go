package serving_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestIssuerChanged(t *testing.T) {
	testRule(t, "serving-issuer-changed", []write{
		{name: "the same", stored: signed(), proposed: signed()},
		{name: "another", stored: signed(), proposed: fixture.Serving(fixture.NewCA("next"), fixture.Leaf{}), want: rule.Warn, says: "from k3s-server-ca to next"},
		{name: "a namesake", stored: signed(), proposed: fixture.Serving(fixture.NewCA("k3s-server-ca"), fixture.Leaf{}), want: rule.Warn, says: "same name"},
	})
}

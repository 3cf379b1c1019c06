package serving_test

import (
	"crypto/x509"
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestIssuerChanged(t *testing.T) {
	podsTrust := func(roots ...*x509.Certificate) func(*rule.Env) {
		return func(env *rule.Env) {
			env.Facts, env.Inspecting = fixture.Surveyed(fixture.Servers("master01"), facts.Running{RootCAs: roots}), true
		}
	}
	other := fixture.NewCA("k3s-server-ca").Cert
	testRule(t, "serving-issuer-changed", []write{
		{name: "under one of the roots", proposed: signed(), env: podsTrust(other, ca.Cert)},
		{name: "under none of them", proposed: signed(), env: podsTrust(other), want: rule.Warn, says: "does not chain to kube-root-ca.crt"},
		{name: "a static one under none", proposed: static(signed()), env: podsTrust(other)},
		{name: "the same", stored: signed(), proposed: signed()},
		{name: "another", stored: signed(), proposed: fixture.Serving(fixture.NewCA("next"), fixture.Leaf{}), want: rule.Warn, says: "from k3s-server-ca to next"},
		{name: "a namesake", stored: signed(), proposed: fixture.Serving(fixture.NewCA("k3s-server-ca"), fixture.Leaf{}), want: rule.Warn, says: "same name"},
	})
}

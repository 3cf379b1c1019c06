package serving_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestSANInvalid(t *testing.T) {
	writes := []write{
		{name: "what servers record", proposed: signed(wildcard, "a_b", "2001:db8::", "A")},
		{name: "a server re-creates it", proposed: listing(signed(), "a b"), env: func(env *rule.Env) { env.Creating = true }, want: rule.Warn},
	}
	for _, name := range []string{"https://lb:6443", "a b", "", "a.", "-a", "a,b", "*", "a.*.b", wildcard} {
		writes = append(writes, write{name: name, stored: signed(), proposed: listing(signed(), name), want: rule.Deny, says: "--tls-san"})
	}
	testRule(t, "serving-san-invalid", writes)
}

package serving_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestWildcardSkew(t *testing.T) {
	testRule(t, "serving-wildcard-skew", []write{
		{name: "one version", proposed: signed(wildcard)},
		{name: "no wildcard", proposed: signed(), env: mixed},
		{name: "a --tls-san that the Secret lacks", proposed: signed(), env: withTLSSAN(wildcard), want: rule.Warn, says: "The first server that is upgraded will add it"},
		{name: "a --tls-san that it has", proposed: signed(wildcard), env: withTLSSAN(wildcard)},
		{name: "a --tls-san of the only server", proposed: signed(), env: func(env *rule.Env) {
			env.Facts = facts.NewFacts([]facts.Server{{Name: "master01", TLSSANs: []string{wildcard}}}, env.Now)
		}},
		{name: "versions that all record it", proposed: signed(wildcard), env: func(env *rule.Env) {
			env.Facts = facts.NewFacts([]facts.Server{{Name: "a", Version: "v1.34.10+rke2r1"}, {Name: "b", Version: "v1.35.7+rke2r1"}}, env.Now)
		}},
		{name: "k3s that records it", proposed: signed(wildcard), env: func(env *rule.Env) {
			env.Facts = facts.NewFacts([]facts.Server{{Name: "a", Version: "v1.34.10+k3s1"}, {Name: "b", Version: "v1.34.11+k3s1"}}, env.Now)
		}},
		{name: "both", proposed: signed(wildcard), env: mixed, want: rule.Warn, says: "master01 on v1.33.13+rke2r1"},
	})
}

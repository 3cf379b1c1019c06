package serving

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestSANDropped(t *testing.T) {
	stored := signed("dead", "x.apps.example.com", "2001:db8::1")
	wild := signed(wildcard)
	requires := func(name string) func(*rule.Env) {
		return func(env *rule.Env) { env.Serving.RequiredNames = []string{name} }
	}
	noServers := func(env *rule.Env) { env.Facts = rule.Facts{} }

	writes := []write{
		{name: "a dead name", stored: stored, proposed: without(stored, "dead"), want: rule.Warn},
		{name: "a dead name, mixed versions", stored: stored, proposed: without(stored, "dead"), env: mixed, want: rule.Deny, says: "master02 on v1.33.13+rke2r2"},
		{name: "a dead name, no servers", stored: stored, proposed: without(stored, "dead"), env: noServers, want: rule.Deny},
		{name: "a required name", stored: stored, proposed: without(stored, "dead"), env: requires("DEAD"), want: rule.Deny, says: "policy"},
		{name: "from the certificate only", stored: stored, proposed: withData(stored, "tls.crt", signed().Data["tls.crt"]), env: mixed, want: rule.Deny, says: "data.tls.crt | drops dead | drops x.apps"},
		{name: "the signing after a pruning", stored: without(signed("dead"), "dead"), proposed: signed(), env: mixed},
		{name: "respelt or covered", stored: stored, proposed: signed("DEAD", wildcard, "2001:DB8:0::1"), env: mixed},
		{name: "two labels under a wildcard", stored: signed("a.b.apps.example.com"), proposed: wild, want: rule.Warn},
		{name: "static", stored: stored, proposed: static(without(stored, "localhost")), want: rule.Warn, says: "static"},
		{name: "an invalid name", stored: listing(stored, "https://a"), proposed: stored, env: mixed},
		{name: "an unneeded wildcard", stored: wild, proposed: without(wild, wildcard), env: mixed},
		{name: "a needed wildcard", stored: wild, proposed: without(wild, wildcard), env: requires(wildcard), want: rule.Deny},
	}
	for _, name := range fixture.Names() {
		writes = append(writes, write{name: name, stored: stored, proposed: without(stored, name), want: rule.Deny, says: "drops " + name})
	}
	testRule(t, sanDropped, writes)
}

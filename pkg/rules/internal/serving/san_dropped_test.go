package serving_test

import (
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestSANDropped(t *testing.T) {
	stored := signed("dead", "x.apps.example.com", "2001:db8::1")
	wild := signed(wildcard)
	requires := func(name string) func(*rule.Env) {
		return func(env *rule.Env) { env.Serving.RequiredNames = []string{name} }
	}
	noServers := func(env *rule.Env) { env.Facts = facts.Facts{} }

	asked, stripped := signed("asked"), without(signed("asked"), "asked")
	putBack := []version{{server1, asked}, {server1, without(asked, "asked")}, {server2, signed("asked")}}
	byHand := []version{putBack[0], putBack[1], putBack[0]}
	fromAPod := func(env *rule.Env) {
		after(time.Hour, "", putBack...)(env)
		env.User = "system:serviceaccount:argocd:controller"
	}
	otherDomain := signed("kubernetes.default.svc.old.example.com")

	writes := []write{
		{name: "again, after a server put it back", stored: asked, proposed: stripped, env: after(time.Hour, "argocd-controller", putBack...), want: rule.Deny, says: "something uses it"},
		{name: "again, by a pod without a field manager", stored: asked, proposed: stripped, env: fromAPod, want: rule.Deny},
		{name: "again, a day later", stored: asked, proposed: stripped, env: after(25*time.Hour, "argocd-controller", putBack...), want: rule.Warn},
		{name: "again, after a person put it back", stored: asked, proposed: stripped, env: after(time.Hour, "kubectl", byHand...), want: rule.Warn},
		{name: "again, by a server", stored: asked, proposed: stripped, env: after(time.Hour, "rke2-supervisor", putBack...), want: rule.Warn},
		{name: "again, by an unknown writer", stored: asked, proposed: stripped, env: after(time.Hour, "", putBack...), want: rule.Warn},
		{name: "a former cluster domain", stored: otherDomain, proposed: signed(), env: func(env *rule.Env) { withTLSSAN("a")(env); env.Inspecting = false }, want: rule.Warn},
		{name: "a cluster domain, arguments unknown", stored: otherDomain, proposed: signed(), want: rule.Deny},
		{name: "a dead name", stored: stored, proposed: without(stored, "dead"), want: rule.Warn},
		{name: "a dead name, mixed versions", stored: stored, proposed: without(stored, "dead"), env: mixed, want: rule.Deny, says: "master02 on v1.33.13+rke2r2"},
		{name: "a dead name, no servers", stored: stored, proposed: without(stored, "dead"), env: noServers, want: rule.Deny},
		{name: "a required name", stored: stored, proposed: without(stored, "dead"), env: requires("DEAD"), want: rule.Deny, says: "policy"},
		{name: "from the certificate only", stored: stored, proposed: withData(stored, "tls.crt", signed().Data["tls.crt"]), env: mixed, want: rule.Deny, says: "data.tls.crt | drops dead | drops x.apps"},
		{name: "the signing after a pruning", stored: without(signed("dead"), "dead"), proposed: signed(), env: mixed},
		{name: "respelt or covered", stored: stored, proposed: signed("DEAD", wildcard, "2001:DB8:0::1"), env: mixed},
		{name: "two labels under a wildcard", stored: signed("a.b.apps.example.com"), proposed: wild, want: rule.Warn},
		{name: "static", stored: stored, proposed: static(without(stored, "localhost")), want: rule.Warn, says: "static"},
		{name: "the name that a server joins through", stored: stored, proposed: without(stored, "dead"), want: rule.Deny, says: "it is the --server of",
			env: func(env *rule.Env) {
				configured(func(server *facts.Server) { server.Args = map[string][]string{"server": {"https://dead:6443"}} })(env)
				env.Inspecting = false
			}},
		{name: "a static one that lacks a listed wildcard", stored: static(wild), proposed: static(listing(signed(), wildcard)), want: rule.Warn},
		{name: "an invalid name", stored: listing(stored, "https://a"), proposed: stored, env: mixed},
		{name: "an unneeded wildcard", stored: wild, proposed: without(wild, wildcard), env: mixed},
		{name: "a needed wildcard", stored: wild, proposed: without(wild, wildcard), env: requires(wildcard), want: rule.Deny},
	}
	for _, name := range fixture.Names() {
		writes = append(writes, write{name: name, stored: stored, proposed: without(stored, name), want: rule.Deny, says: "drops " + name})
	}
	testRule(t, "serving-san-dropped", writes)
}

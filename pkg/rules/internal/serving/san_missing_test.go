package serving_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

// configured gives both servers arguments, and makes it a look at what is stored.
func configured(change func(*facts.Server)) func(*rule.Env) {
	return func(env *rule.Env) {
		servers := fixture.Servers("master01", "master02")
		for i := range servers {
			servers[i].HasArgs = true
			change(&servers[i])
		}
		env.Facts, env.Inspecting = facts.NewFacts(servers, fixture.Founded), true
	}
}

func withTLSSAN(name string) func(*rule.Env) {
	return configured(func(server *facts.Server) { server.TLSSANs = []string{name} })
}

func joining(host string) func(*rule.Env) {
	return configured(func(server *facts.Server) {
		if server.Name == "master01" {
			server.Args = map[string][]string{"server": {"https://" + host + ":9345"}}
		}
	})
}

func TestSANMissing(t *testing.T) {
	lacking := func(name string, more ...string) *corev1.Secret {
		return fixture.Serving(ca, fixture.Leaf{Names: slices.DeleteFunc(fixture.Names(more...), func(other string) bool { return other == name })})
	}
	stored := withTLSSAN(fixture.TLSSAN)
	otherDomain := configured(func(server *facts.Server) { server.ClusterDomain = "k8s.example.com" })
	onlyIPv6 := configured(func(server *facts.Server) { server.Addresses = []string{"2001:db8::1", server.Name} })
	testRule(t, "serving-san-missing", []write{
		{name: "complete, without the second server's own names", proposed: signed(), env: stored},
		{name: "a --tls-san", proposed: signed(), env: withTLSSAN("lb.example.com"), want: rule.Warn, says: "lacks lb.example.com, but it is a --tls-san"},
		{name: "a --server", proposed: signed(), env: joining("192.0.2.11"), want: rule.Warn, says: "lacks 192.0.2.11, but it is the --server"},
		{name: "a --server that it has", proposed: signed(), env: joining("192.0.2.10")},
		{name: "a URL as --tls-san", proposed: signed(), env: withTLSSAN("https://lb"), want: rule.Warn, says: "without a scheme"},
		{name: "under a wildcard", proposed: signed(wildcard), env: withTLSSAN("a.apps.example.com")},
		{name: "a wildcard --tls-san", proposed: signed(), env: withTLSSAN(wildcard)},
		{name: "a required name", proposed: signed(), env: func(env *rule.Env) { stored(env); env.Serving.RequiredNames = []string{"a"} }, want: rule.Warn, says: "policy"},
		{name: "a write while a server joins", proposed: lacking("kubernetes")},
		{name: "a write of a static one", proposed: static(lacking("kubernetes")), want: rule.Warn, says: "lacks kubernetes, but every server needs it. A certificate of your own"},
		{name: "another cluster domain", proposed: lacking("kubernetes.default.svc.cluster.local", "kubernetes.default.svc.k8s.example.com"), env: otherDomain},
		{name: "IPv6 only", proposed: lacking("10.43.0.1", "fd00:43::1"), env: onlyIPv6},
		{name: "IPv6 only, without its address", proposed: signed(), env: onlyIPv6, want: rule.Warn, says: "fd00:43::1"},
		{name: "arguments unknown", proposed: lacking("10.43.0.1"), env: func(env *rule.Env) { env.Inspecting = true }},
	})
}

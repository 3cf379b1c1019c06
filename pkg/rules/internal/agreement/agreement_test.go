package agreement_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/agreement"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/ruletest"
)

var now = time.Now()

// keys reads "signing/accepted,accepted" for the token key, and then any encryption keys as name=secret.
func keys(spec string) *facts.Keys {
	words := strings.Fields(spec)
	signs, accepts, _ := strings.Cut(words[0], "/")
	k := &facts.Keys{Tokens: &facts.Trust{Issues: [][]string{{signs}}, Accepts: strings.Split(accepts, ",")}, Encryption: facts.Encryption{}}
	for _, word := range words[1:] {
		name, secret, hasSecret := strings.Cut(word, "=")
		key := facts.EncryptionKey{Name: name}
		if hasSecret {
			key.MAC = signs + secret
		}
		k.Encryption["secrets"] = append(k.Encryption["secrets"], key)
	}
	return k
}

func servers(specs ...string) []facts.Server {
	var names []string
	for i := range specs {
		names = append(names, fmt.Sprintf("master%02d", i+1))
	}
	all := fixture.Servers(names...)
	for i, spec := range specs {
		all[i].Report = &facts.Report{Time: now, Keys: keys(spec), Names: []string{"api.example.com"}}
	}
	return all
}

func expect(t *testing.T, id string, state rules.ClusterState, known facts.Facts, level rule.Level, says, nodes string) rules.Results {
	t.Helper()
	state.Facts = known
	found := ruletest.Expect(t, id, rules.EvaluateCluster(rules.DefaultPolicy(), state, now).Results, level, says)
	if len(found) > 0 && strings.Join(found[0].Nodes, ",") != nodes {
		t.Errorf("it blames %q, want %q", found[0].Nodes, nodes)
	}
	return found
}

func withEndpoint(endpoint string) rules.ClusterState {
	text := "apiVersion: kubeadm.k8s.io/v1beta4\ncontrolPlaneEndpoint: " + endpoint
	return rules.ClusterState{Objects: []*rules.Object{rules.FromConfigMap(fixture.KubeadmConfig(text))}}
}

func TestServerKeysDiffer(t *testing.T) {
	for _, test := range []struct {
		name, specs string
		want        rule.Level
		says, nodes string
	}{
		{name: "the same", specs: "a/a k=1 | a/a k=1 | a/a k=1"},
		{name: "a token rotation: the new key spreads", specs: "a/a,b | a/a | a/a"},
		{name: "a token rotation: it signs", specs: "b/a,b k=1 | a/a,b k=1 | a/a,b k=1"},
		{name: "a token rotation: the old key goes", specs: "b/b | b/a,b | b/a,b"},
		{name: "an encryption rotation: the new key spreads", specs: "a/a k=1 n=2 | a/a k=1 | a/a k=1"},
		{name: "an encryption rotation: it encrypts", specs: "a/a n=2 k=1 | a/a k=1 n=2 | a/a k=1 n=2"},
		{name: "an encryption rotation: the old key goes", specs: "a/a n=2 | a/a n=2 k=1 | a/a n=2 k=1"},
		{name: "encryption is being turned on", specs: "a/a identity k=1 | a/a | a/a"},
		{name: "two secrets under one name, listed everywhere", specs: "a/a k=1 k=2 | a/a k=1 k=2 | a/a k=2 k=1"},
		{name: "KMS", specs: "a/a kms/vault identity | a/a kms/vault identity"},

		{name: "a token key of its own", specs: "a/a | a/a | b/b", want: rule.Deny, nodes: "master03",
			says: "master03 uses a token signing key that master01 and master02 do not accept, so some requests from pods get 401. Copy sa.key and sa.pub from master01 to master03"},
		{name: "a step was skipped", specs: "b/a,b | a/a | a/a", want: rule.Deny, says: "master01 uses", nodes: "master01"},
		{name: "no majority", specs: "a/a | b/b", want: rule.Deny, says: "Put every node's public key", nodes: "master01,master02"},
		{name: "all differ", specs: "a/a | b/b | c/c", want: rule.Deny, says: "master01 differs too", nodes: "master01,master02,master03"},
		{name: "another secret under one name", specs: "a/a k=1 | a/a k=2 | a/a k=1", want: rule.Deny, nodes: "master02",
			says: "that name stands for another secret. Do not copy one node's encryption file over another"},
		{name: "no encryption on two", specs: "a/a k=1 identity | a/a | a/a", want: rule.Deny, says: "master02 and master03 cannot read that", nodes: "master01"},
		{name: "another KMS plugin", specs: "a/a kms/a | a/a kms/a | a/a kms/b", want: rule.Deny, says: "kms/b", nodes: "master03"},
		{name: "spare keys that clash", specs: "a/a k=1 n=2 | a/a k=1 n=2 | a/a k=1 n=3", want: rule.Warn, says: "Nothing is encrypted with it now", nodes: "master03"},
	} {
		t.Run(test.name, func(t *testing.T) {
			expect(t, "server-keys-differ", rules.ClusterState{}, facts.NewFacts(servers(strings.Split(test.specs, " | ")...), fixture.Founded), test.want, test.says, test.nodes)
		})
	}
}

func TestItDeniesOnlyOnceTheRefusingNodeHasLookedAgain(t *testing.T) {
	for name, test := range map[string]struct {
		changed  time.Duration
		interval float64
		isDown   bool
		want     rule.Level
	}{
		"by hand, and older":              {changed: time.Hour, want: rule.Warn},
		"an agent that has had no time":   {changed: time.Minute, interval: 60, want: rule.Warn},
		"an agent that has":               {changed: 6 * time.Minute, interval: 60, want: rule.Deny},
		"an agent on a node that is down": {changed: 6 * time.Minute, interval: 60, isDown: true, want: rule.Warn},
	} {
		t.Run(name, func(t *testing.T) {
			nodes := servers("b/a,b", "a/a")
			nodes[0].Report.Time = now.Add(-test.changed)
			nodes[1].Report.Time, nodes[1].Report.IntervalSeconds, nodes[1].NotReady = now.Add(-3*time.Hour), test.interval, test.isDown
			expect(t, "server-keys-differ", rules.ClusterState{}, facts.NewFacts(nodes, fixture.Founded), test.want, "master01 uses", "master01,master02")
		})
	}
}

func TestSecretsUnderDifferentSigningKeysAreNotChecked(t *testing.T) {
	if got := agreement.NotChecked(facts.NewFacts(servers("a/a,b k=1", "a/a,b k=1", "b/a,b k=2"), fixture.Founded), now); len(got) != 1 || got[0].Subject != "master03" {
		t.Errorf("got %+v", got)
	}
	if got := agreement.NotChecked(facts.NewFacts(servers("a/a k=1", "a/a k=1"), fixture.Founded), now); len(got) != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestClusterInfoStale(t *testing.T) {
	for _, test := range []struct {
		name, endpoint, server string
		change                 func([]facts.Server)
		says, nodes            string
	}{
		{name: "the same", endpoint: "api.example.com:6443", server: "https://API.example.com:6443"},
		{name: "an endpoint without its port", endpoint: "api.example.com", server: "https://api.example.com:8443"},
		{name: "a URL without its port", endpoint: "api.example.com:443", server: "https://api.example.com"},
		{name: "no endpoint", server: "https://192.0.2.10:6443"},
		{name: "an old address", endpoint: "api.example.com:6443", server: "https://192.0.2.10:6443", says: "server: https://api.example.com:6443|'"},
		{name: "an old port", endpoint: "api.example.com:8443", server: "https://api.example.com:6443", says: "old address"},
		{name: "certificates that lack the name", endpoint: "new.example.com:6443", server: "https://api.example.com:6443", says: "Leave it for now. First sign apiserver.crt again on master01 and master02"},
		{name: "certificates that are unknown", endpoint: "api.example.com:6443", server: "https://old:6443", change: func(s []facts.Server) { s[1].Report = nil }, says: "--publish on master02."},
		{name: "an intermediate under the listed root", endpoint: "a:1", server: "https://a:1", change: func(s []facts.Server) { s[1].Report.Keys.ServingCAs = []string{"own", "root"} }},
		{name: "a CA that it lacks", endpoint: "a:1", server: "https://a:1", change: func(s []facts.Server) { s[1].Report.Keys.ServingCAs = []string{"new"} }, says: "lacks the CA", nodes: "master02"},
	} {
		t.Run(test.name, func(t *testing.T) {
			nodes, level := servers("a/a", "a/a"), rule.Level("")
			if test.change != nil {
				test.change(nodes)
			}
			if test.says != "" {
				level = rule.Warn
			}
			known := facts.NewFacts(nodes, fixture.Founded).WithDiscovery(facts.Discovery{Server: test.server, CAs: []string{"root"}})
			expect(t, "cluster-info-stale", withEndpoint(test.endpoint), known, level, test.says, test.nodes)
		})
	}
}

func TestRestartPending(t *testing.T) {
	nodes := servers("a/a", "a/a", "a/a")
	for _, node := range nodes {
		node.Report.Keys.Changed = now.Add(-time.Hour)
	}
	known := facts.NewFacts(nodes, fixture.Founded)
	expect(t, "restart-pending", rules.ClusterState{APIServersStarted: map[string]time.Time{"master01": now, "master02": now.Add(-time.Hour)}}, known, "", "", "")
	expect(t, "restart-pending", rules.ClusterState{APIServersStarted: map[string]time.Time{"master01": now, "master02": now.Add(-2 * time.Hour)}}, known, rule.Warn, "changed on master02 after", "master02")
}

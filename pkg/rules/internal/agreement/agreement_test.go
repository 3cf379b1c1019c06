package agreement_test

import (
	"crypto/x509"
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
	k := &facts.Keys{Format: 1, Tokens: &facts.Trust{Issues: [][]string{{signs}}, Accepts: strings.Split(accepts, ",")}, Encryption: facts.Encryption{}}
	for _, word := range words[1:] {
		name, secret, hasSecret := strings.Cut(word, "=")
		name, api, _ := strings.Cut(name, "@")
		key := facts.EncryptionKey{Name: name, API: api}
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
		if spec == "?" {
			continue
		}
		all[i].Report = &facts.Report{Time: now, Keys: keys(spec), Names: []string{"api.example.com"}}
		all[i].Report.Keys.Since = now.Add(-fixture.Day)
	}
	return all
}

func expect(t *testing.T, id string, state rules.ClusterState, known facts.Facts, level rule.Level, says, nodes string) {
	t.Helper()
	state.Facts = known
	found := ruletest.Expect(t, id, rules.EvaluateCluster(rules.DefaultPolicy(), state, now).Results, level, says)
	if len(found) > 0 && strings.Join(found[0].Nodes, ",") != nodes {
		t.Errorf("it blames %q, want %q", found[0].Nodes, nodes)
	}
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
		{name: "two secretbox secrets under one name", specs: "a/a secretbox/k=1 secretbox/k=2 | a/a secretbox/k=2 secretbox/k=1"},
		{name: "KMS", specs: "a/a kms/vault identity | a/a kms/vault identity"},

		{name: "a token key of its own", specs: "a/a | a/a | b/b", want: rule.Deny, nodes: "master03",
			says: "master03 uses a service account signing key that master01 and master02 do not accept, so some requests from pods get 401"},
		{name: "a step was skipped", specs: "b/a,b | a/a | a/a", want: rule.Deny, says: "master01 uses", nodes: "master01"},
		{name: "no majority", specs: "a/a | b/b", want: rule.Deny, says: "signing key", nodes: "master01,master02"},
		{name: "all differ", specs: "a/a | b/b | c/c", want: rule.Deny, says: "master01 differs too", nodes: "master01,master02,master03"},
		{name: "another secret under one name", specs: "a/a k=1 | a/a k=2 | a/a k=1", want: rule.Deny, nodes: "master02",
			says: "another version of KMS. Do not copy one node's encryption file over another"},
		{name: "no encryption on two", specs: "a/a k=1 identity | a/a | a/a", want: rule.Deny, nodes: "master01",
			says: "master02 and master03 cannot read that. Do not take encryption-provider-config away from a node that has it."},
		{name: "KMS v1 and v2", specs: "a/a kms/a@v2 | a/a kms/a@v2 | a/a kms/a@v1", want: rule.Deny, says: "another version of KMS", nodes: "master03"},
		{name: "two of five agree", specs: "a/a | b/b | b/b | ? | ?", want: rule.Deny, says: "signing key", nodes: "master01,master02,master03"},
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
			nodes[0].Report.Time, nodes[0].Report.Keys.Since = now, now.Add(-test.changed)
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
	root := fixture.NewCA("kubernetes").Cert
	for _, test := range []struct {
		name, endpoint, server string
		change                 func([]facts.Server)
		says, nodes            string
	}{
		{name: "the same", endpoint: "api.example.com:6443", server: "https://API.example.com:6443"},
		{name: "an endpoint without its port", endpoint: "api.example.com", server: "https://api.example.com:8443"},
		{name: "a URL without its port", endpoint: "api.example.com:443", server: "https://api.example.com"},
		{name: "no endpoint", server: "https://192.0.2.10:6443"},
		{name: "an old address", endpoint: "api.example.com:6443", server: "https://192.0.2.10:6443", says: "https://192.0.2.10:6443"},
		{name: "an old port", endpoint: "api.example.com:8443", server: "https://api.example.com:6443", says: "api.example.com:8443"},
		{name: "an intermediate under the listed root", endpoint: "a:1", server: "https://a:1", change: func(s []facts.Server) {
			s[1].Report.Keys.ServingCAs = []string{"own", facts.KeyDigest(root.RawSubjectPublicKeyInfo)}
		}},
		{name: "a CA that it lacks", endpoint: "a:1", server: "https://a:1", change: func(s []facts.Server) { s[1].Report.Keys.ServingCAs = []string{"new"} }, says: "the fault is probably in cluster-info", nodes: "master02"},
	} {
		t.Run(test.name, func(t *testing.T) {
			nodes, level := servers("a/a", "a/a"), rule.Level("")
			if test.change != nil {
				test.change(nodes)
			}
			if test.says != "" {
				level = rule.Warn
			}
			known := fixture.Surveyed(nodes, facts.Running{}).WithDiscovery(facts.Discovery{Server: test.server, CAs: []*x509.Certificate{root}})
			expect(t, "cluster-info-stale", withEndpoint(test.endpoint), known, level, test.says, test.nodes)
		})
	}
}

func TestWhetherKeysDifferGoesByWhenTheyChanged(t *testing.T) {
	const day = fixture.Day
	for name, test := range map[string]struct {
		// Each is how long ago a node's key changed, and how long ago it looked.
		odd, others [2]time.Duration
		want        rule.Level
		says        string
	}{
		"the faulty node publishes again":         {[2]time.Duration{2 * day, 0}, [2]time.Duration{90 * day, day}, rule.Deny, "Do not generate a new key"},
		"one node has published since a rotation": {[2]time.Duration{day, 0}, [2]time.Duration{90 * day, 20 * day}, rule.Warn, "which is 20d old. To be sure, run"},
	} {
		t.Run(name, func(t *testing.T) {
			nodes := servers("a/a", "a/a", "b/b")
			for i, ago := range [][2]time.Duration{test.others, test.others, test.odd} {
				nodes[i].Report.Keys.Since, nodes[i].Report.Time = now.Add(-ago[0]), now.Add(-ago[1])
			}
			expect(t, "server-keys-differ", rules.ClusterState{}, facts.NewFacts(nodes, fixture.Founded), test.want, test.says, "master03")
		})
	}
}

func TestTheCAInClusterInfoIsTheRightOne(t *testing.T) {
	own, other := fixture.NewCA("kubernetes").Cert, fixture.NewCA("kubernetes").Cert
	for _, test := range []struct {
		cas, announced []*x509.Certificate
		says, nodes    string
	}{
		{[]*x509.Certificate{own, own, other}, []*x509.Certificate{own}, "Do not overwrite", "master03"},
		{[]*x509.Certificate{own, other, other}, []*x509.Certificate{own}, "Do not overwrite", "master02,master03"},
		{[]*x509.Certificate{own, other, other}, nil, "Do not overwrite", "master01"},
		{[]*x509.Certificate{own, other, other}, []*x509.Certificate{own, other}, "Do not overwrite", "master01"},
	} {
		nodes := servers("a/a", "a/a", "a/a")
		for i, ca := range test.cas {
			digests, k := []string{facts.KeyDigest(ca.RawSubjectPublicKeyInfo)}, nodes[i].Report.Keys
			k.ClusterCA, k.ServingCAs = &facts.Trust{Issues: [][]string{digests}, Accepts: digests}, digests
		}
		expect(t, "server-keys-differ", rules.ClusterState{}, facts.NewFacts(nodes, fixture.Founded).WithDiscovery(facts.Discovery{CAs: test.announced}), rule.Deny, test.says, test.nodes)
	}
}

func TestRestartPending(t *testing.T) {
	started, changed := now.Add(-2*time.Hour), now.Add(-time.Hour)
	for name, test := range map[string]struct {
		// master02 published before, as it was after the start, and then with the change.
		after  string
		change func(*facts.Report)
		want   rule.Level
		says   string
	}{
		"nothing changed":         {after: "a/a k=1"},
		"a new key, at the end":   {after: "a/a k=1 n=2", want: rule.Warn, says: "still runs with the old keys"},
		"a new key, in front":     {after: "a/a n=2 k=1", want: rule.Warn, says: "still runs with the old keys"},
		"the secret is replaced":  {after: "a/a k=2", want: rule.Deny, says: "Do not restart"},
		"the file does not parse": {after: "a/a k=1", want: rule.Deny, says: "Do not restart", change: func(r *facts.Report) { r.Keys.Encryption = nil }},
		"a renewed kubeconfig": {after: "a/a k=1", want: rule.Warn, says: "kube-scheduler: On master02", change: func(r *facts.Report) {
			r.Keys.Kubeconfigs = map[string]time.Time{"kube-scheduler": changed}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			nodes := servers("?", test.after)
			before, report := &facts.Report{Time: started.Add(time.Minute), Keys: keys("a/a k=1")}, nodes[1].Report
			if test.change != nil {
				test.change(report)
			}
			report.Follow(before, false)
			nodes[1].Pods = map[string]facts.Pod{"kube-apiserver": {Started: started}, "kube-scheduler": {Started: started}}
			expect(t, "restart-pending", rules.ClusterState{}, facts.NewFacts(nodes, fixture.Founded), test.want, test.says, "master02")
			nodes[1].Pods = map[string]facts.Pod{"kube-apiserver": {Started: now}, "kube-scheduler": {Started: now}}
			expect(t, "restart-pending", rules.ClusterState{}, facts.NewFacts(nodes, fixture.Founded), "", "", "")
		})
	}
}

func TestARestartIsNotCalledSafeWithoutAHistory(t *testing.T) {
	started, changed := now.Add(-2*time.Hour), now.Add(-time.Hour)
	look := func(at, fileChanged time.Time, format int) *facts.Report {
		k := keys("a/a k=2")
		k.Format, k.Changed = format, fileChanged
		if format > 0 {
			k.EncryptionUnknownBefore = fileChanged
		}
		return &facts.Report{Time: at, Keys: k}
	}
	followed := func(last *facts.Report) *facts.Report {
		report := look(now, changed, 1)
		report.Follow(last, false)
		return report
	}
	for name, test := range map[string]struct {
		report *facts.Report
		want   rule.Level
	}{
		"a first report":                   {look(now, changed, 1), rule.Warn},
		"one by release 0.4.0":             {look(now, changed, 0), rule.Warn},
		"a second report":                  {followed(look(changed.Add(time.Minute), changed, 1)), rule.Warn},
		"a file from before the start":     {look(now, started.Add(-time.Hour), 1), ""},
		"the same file, written once more": {followed(look(started.Add(time.Minute), started.Add(-time.Hour), 1)), ""},
	} {
		t.Run(name, func(t *testing.T) {
			nodes := servers("?")
			nodes[0].Report, nodes[0].Pods = test.report, map[string]facts.Pod{"kube-apiserver": {Started: started}}
			expect(t, "restart-pending", rules.ClusterState{}, facts.NewFacts(nodes, fixture.Founded), test.want, "may lose a key. Do not restart", "master01")
		})
	}
}

func TestAKubeconfigThatIsWrittenAgainNeedsARestartOnlyForANewCertificate(t *testing.T) {
	started := now.Add(-2 * time.Hour)
	look := func(at, written time.Time, certificate string) *facts.Report {
		k := keys("a/a k=1")
		k.Kubeconfigs, k.Clients = map[string]time.Time{"kube-scheduler": written}, map[string]string{"kube-scheduler": certificate}
		return &facts.Report{Time: at, Keys: k}
	}
	for certificate, want := range map[string]rule.Level{"same": "", "new": rule.Warn} {
		nodes := servers("?")
		nodes[0].Report, nodes[0].Pods = look(now, now.Add(-time.Hour), certificate), map[string]facts.Pod{"kube-scheduler": {Started: started}}
		nodes[0].Report.Follow(look(started.Add(time.Minute), started.Add(-time.Hour), "same"), false)
		expect(t, "restart-pending", rules.ClusterState{}, facts.NewFacts(nodes, fixture.Founded), want, "kube-scheduler", "master01")
	}
}

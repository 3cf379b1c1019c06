package rules_test

import (
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestWithoutTheNodesTheLatchLetsAnUploadPass(t *testing.T) {
	write := rules.Write{Stored: config(bad), Proposed: config(good), Writer: rules.Writer{Manager: "kubeadm"}}
	for _, known := range []facts.Facts{{}, fixture.Missing(fixture.Facts(), facts.Nodes)} {
		if plan := rules.PlanLatch(rules.DefaultPolicy(), write, known, time.Now()); len(plan.Repairs) > 0 {
			t.Errorf("got %+v", plan)
		}
	}
}

func TestLatch(t *testing.T) {
	shared := strings.ReplaceAll(good, "node-master01", "client")
	moved := func(from, to string) *rules.Object { return config(strings.ReplaceAll(bad, from, to)) }
	mistyped := strings.ReplaceAll(good, m01, "clinet")
	const listed = "kubeadm: {sharedFiles: [/etc/ssl/etcd/ssl/client*]}"
	const all = "node-master01 node-master02 node-master03"
	for _, test := range []struct {
		name, policy, manager string
		stored, proposed      *rules.Object
		reports               []string
		change                func([]facts.Server)
		// runs is the key pair of every API server.
		runs        string
		keeps, says string
	}{
		{name: "another node's pair", stored: config(good), proposed: config(bad), keeps: "node-master01.pem"},
		{name: "over a shared name", stored: config(shared), proposed: config(bad), keeps: "client.pem"},
		{name: "the founder's over a listed name", policy: listed, stored: config(shared), proposed: config(good), keeps: "client.pem"},
		{name: "the founder's over a name that all run with", stored: config(shared), proposed: config(good), runs: "client", keeps: "client.pem"},
		{name: "another node's over the founder's, with the token", stored: config(good), proposed: config(bad), runs: m01,
			keeps: "node-master01.pem", says: "certlatch.io/allow=" + badOverride},
		{name: "with denyKubeadmWrites", policy: "kubeadm: {denyKubeadmWrites: true}", stored: config(good), proposed: config(bad), keeps: "node-master01.pem"},
		{name: "one member is replaced too", stored: config(good), proposed: moved("100.12", "100.13"), keeps: "node-master01.pem"},
		{name: "proven by reports", stored: config(good), proposed: config(bad), reports: []string{"node-master01", "node-master01", all}, keeps: "node-master01.pem"},
		{name: "the founder is gone, and its replacement has no report", stored: config(good), proposed: config(bad), reports: []string{"?", m01, all},
			change: func(s []facts.Server) { s[0].Name, s[0].Created = "master04", time.Now() }, keeps: "node-master01.pem"},
		{name: "the founder was created again", stored: config(good), proposed: config(bad), reports: []string{"?", "?", "?"},
			change: func(s []facts.Server) { s[0].Created = time.Now() }, keeps: "node-master01.pem"},
		{name: "a late joiner lacks both pairs", stored: config(good), proposed: config(bad), reports: []string{m01, m01, all, "node-master04"}, keeps: "node-master01.pem"},
		{name: "on the report of a node that is down", stored: config(good), proposed: config(bad), reports: []string{all, m01, all}, change: down(2),
			keeps: "node-master01.pem", says: "master02 is down (NotReady)"},

		{name: "the stored pair's expiry has passed", stored: config(good), proposed: config(bad), reports: []string{m01, m01, all}, change: expiredSince(3, m01),
			says: "master03 reported that its copy would expire on"},
		{name: "the stored pair is from another CA", stored: config(good), proposed: config(bad), reports: []string{m01, m01, all}, change: fromAnotherCA(3, m01),
			says: "may be from another CA. certlatch scan says what to do"},
		{name: "a node found fault with the stored pair", stored: config(good), proposed: config(bad), reports: []string{m01, m01, all}, change: foundFaulty(3, good)},
		{name: "no node has the stored pair, and that rule is off", policy: "rules: {etcd-file-unavailable: off}", stored: config(shared), proposed: config(bad),
			reports: []string{m01, m01, all}, says: "master03 does not have it"},
		{name: "no reporting node has the stored pair, and that rule is off", policy: "rules: {etcd-file-unavailable: off}", stored: config(shared), proposed: config(bad),
			reports: []string{m01, m01, "?"}, says: "nothing shows that more nodes have the stored key pair"},
		{name: "cluster-info was created again", stored: config(good), proposed: config(bad), reports: []string{"?", "?", "?"},
			change: func(s []facts.Server) { s[0].Created = s[0].Created.Add(-fixture.Day) }, keeps: "node-master01.pem"},
		{name: "every node has the new pair", stored: config(good), proposed: config(bad), reports: []string{all, all, all}},
		{name: "a node lacks the stored pair", stored: config(good), proposed: config(bad), reports: []string{"node-master01", "node-master01", "node-master03"}},
		{name: "the stored pair has expired", stored: config(shared), proposed: config(bad), reports: []string{"client!", "?", "?"}},
		{name: "the stored pair is faulty", stored: config(fixture.Kubespray("master02")), proposed: config(bad)},
		{name: "the founder's over a name alone", stored: config(shared), proposed: config(good)},
		{name: "the founder's over a mistyped name", stored: config(mistyped), proposed: config(good), runs: m01},
		{name: "another node's over a mistyped name", stored: config(mistyped), proposed: config(bad), runs: m01, says: "no API server runs with it"},
		{name: "the founder's over a listed name with a mistyped key", policy: listed,
			stored: config(strings.Replace(shared, "client-key", "clinet-key", 1)), proposed: config(good)},
		{name: "a person", manager: "kubectl-edit", stored: config(good), proposed: config(bad)},
		{name: "a creation", proposed: config(bad)},
		{name: "a deletion", stored: config(good)},
		{name: "to a shared name", stored: config(good), proposed: config(shared)},
		{name: "another CA", stored: config(good), proposed: moved("ca.pem", "ca2.pem")},
		{name: "another directory", stored: config(good), proposed: moved("ssl/node-", "new/node-")},
		{name: "another etcd", stored: config(good), proposed: moved("198.51.100.1", "198.51.100.2")},
		{name: "from local etcd", stored: config("apiVersion: kubeadm.k8s.io/v1beta4"), proposed: config(bad)},
		{name: "overridden", stored: config(good, badOverride), proposed: config(bad)},
		{name: "the rule only warns", policy: "rules: {etcd-cert-node-specific: warn}", stored: config(good), proposed: config(bad)},
		{name: "listed as shared", policy: "kubeadm: {sharedFiles: [/etc/ssl/etcd/ssl/node-*]}", stored: config(good), proposed: config(bad)},
	} {
		t.Run(test.name, func(t *testing.T) {
			write := rules.Write{Stored: test.stored, Proposed: test.proposed, Writer: rules.Writer{Manager: "kubeadm"}}
			if test.manager != "" {
				write.Writer.Manager = test.manager
			}
			known := threeMasters.Facts
			if test.reports != nil {
				known = reporting(test.change, test.reports...)
			}
			if test.runs != "" {
				world := configWalk{showsPods: true, running: healthyDraft}
				world.running.pair = test.runs
				known = world.facts()
			}
			var kept rule.Repair
			plan := rules.PlanLatch(fixture.Must(rules.ParsePolicy([]byte(test.policy))), write, known, time.Now())
			if len(plan.Repairs) > 0 {
				kept = plan.Repairs[0]
			}
			if got := strings.TrimPrefix(kept.To, "/etc/ssl/etcd/ssl/"); got != test.keeps || !strings.Contains(plan.Reason, test.says) {
				t.Errorf("keeps %q, want %q: %s", got, test.keeps, plan.Reason)
			}
		})
	}
}

func TestTheTokenInTheLatchsWarningLetsTheUploadThrough(t *testing.T) {
	renewed := fixture.Kubespray("master01-2027")
	plan := func(overrides ...string) rules.LatchPlan {
		write := rules.Write{Stored: config(good, overrides...), Proposed: config(renewed), Writer: rules.Writer{Manager: "kubeadm"}}
		return rules.PlanLatch(rules.DefaultPolicy(), write, threeMasters.Facts, time.Now())
	}
	_, tokens, hasToken := strings.Cut(plan("config-removed.00000000").Reason, rules.OverrideAnnotation+"=")
	if !hasToken || !strings.Contains(tokens, "config-removed.00000000") || len(plan(tokens).Repairs) > 0 {
		t.Errorf("got %q, and then %+v", tokens, plan(tokens))
	}
}

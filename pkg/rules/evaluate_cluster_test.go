package rules_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/nodereport"
	"github.com/certlatch/certlatch/pkg/rules/probe"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestWhatTheReportsLeaveOpenIsNotChecked(t *testing.T) {
	whole := func(servers []rule.Node) {
		for _, server := range servers {
			server.Report.Keys = &nodereport.Keys{}
		}
	}
	for name, test := range map[string]struct {
		change func([]rule.Node)
		want   string
	}{
		"all is known": {func([]rule.Node) {}, ""},
		"no report":    {func(s []rule.Node) { s[1].Report, s[2].Report = nil, nil }, "Each of master02 and master03 has no report"},
		"lapsed":       {lapsed(1), "master01 has a report that is too old"},
		"overdue":      {func(s []rule.Node) { down(1)(s); s[0].Report.IntervalSeconds = 60 }, "master01 should have published"},
		"an old agent": {func(s []rule.Node) { s[0].Report.Keys = nil }, "master01 reports no keys"},
		"cut":          {func(s []rule.Node) { s[0].Report.Keys, s[0].Report.Cut = nil, true }, "master01 could not list everything"},
		"unseen files": {func(s []rule.Node) { s[0].Report.Unseen = []string{"/srv/a.crt"} }, "master01 reports that it could not read /srv/a.crt"},
		"an edit":      {foundFaulty(1, bad), "master01 reported findings about settings that have changed"},
	} {
		facts := reporting(func(s []rule.Node) { whole(s); test.change(s) }, m01, m01, m01)
		entries := rules.EvaluateCluster(rules.DefaultPolicy(), rules.ClusterState{Facts: facts, Objects: []*rules.Object{config(good)}}, time.Now()).NotChecked
		if test.want == "" && len(entries) == 0 {
			continue
		}
		if len(entries) != 1 || test.want == "" || !strings.HasPrefix(entries[0].Reason, test.want) || !strings.Contains(entries[0].Remedy, "certlatch preflight") {
			t.Errorf("%s: got %+v", name, entries)
		}
	}
}

func TestAReportedFindingIsShownWhateverIsStored(t *testing.T) {
	facts := reporting(func(servers []rule.Node) {
		down(2)(servers)
		servers[1].Report.Findings = []nodereport.Finding{
			{Rule: "node-cert-unusable", Level: "deny", Field: "scheduler.conf", Problem: "It expired."},
			{Rule: "of-a-newer\nrelease", Level: "warn", Field: "a", ConfigDigest: "00"},
		}
	}, m01, m01, m01)
	for _, objects := range [][]*rules.Object{nil, {config(good)}, {config("oops")}} {
		got := rules.EvaluateCluster(rules.DefaultPolicy(), rules.ClusterState{Facts: facts, Objects: objects}, time.Now()).Results.On(rules.NodeRef("master02"))
		if len(got) != 2 || !strings.HasPrefix(got[0].Problem, "It expired. master02 is down") || got[1].Rule != `"of-a-newer\nrelease"` {
			t.Errorf("got %v", got.Worded())
		}
	}
}

func TestADenialSaysThatTheNodeItRestsOnIsDown(t *testing.T) {
	problem := onStored(rules.DefaultPolicy(), good, reporting(down(3), m01, m01, ""))[0].Problem
	if !strings.Contains(problem, "is missing on master03") || !strings.Contains(problem, "master03 is down (NotReady). If a node is gone for good, deleting its Node") {
		t.Error(problem)
	}
}

func TestAnExpiredServingCertificateIsDeniedOnlyWhereItIsStored(t *testing.T) {
	ca := fixture.NewCA("ca")
	expired := func() *rules.Object {
		return rules.FromSecret(fixture.Serving(ca, fixture.Leaf{Names: fixture.Names(), NotAfter: time.Now().Add(-fixture.Day)}))
	}
	if got := rules.EvaluateCluster(rules.DefaultPolicy(), rules.ClusterState{Objects: []*rules.Object{expired()}}, time.Now()).Results; got.Action() != rules.Deny {
		t.Errorf("stored: %v", got.Worded())
	}
	for _, stored := range []*rules.Object{nil, expired()} {
		write := rules.Write{Stored: stored, Proposed: expired(), Writer: rules.Writer{Manager: "deploy@master01"}}
		if got := rules.Evaluate(rules.DefaultPolicy(), write, threeMasters, time.Now()); got.Action() != rules.Warn {
			t.Errorf("%s: %v", write.Operation(), got.Worded())
		}
	}
}

func TestAfterARestoreTheServersNewerCertificateIsNoReplay(t *testing.T) {
	valid := time.Now().Add(365 * fixture.Day)
	at := func(serial int64, revision int) *rules.Object {
		secret := fixedSecret(serial, valid)
		secret.ResourceVersion = fmt.Sprint(revision)
		return rules.FromSecret(secret)
	}
	history := &rule.History{}
	isReplay := func(stored, proposed *rules.Object) bool {
		return rules.Evaluate(rules.DefaultPolicy(), rules.Write{Stored: stored, Proposed: proposed}, rules.Cluster{History: history}, time.Now()).Denies()
	}
	const retired, rotated = 1, 2
	rules.Remember(history, nil, at(retired, 100), time.Now())
	rules.Remember(history, at(retired, 100), at(rotated, 200), time.Now())
	if !isReplay(at(rotated, 200), at(retired, 200)) || isReplay(at(retired, 100), at(rotated, 100)) {
		t.Error("want the retired certificate refused, and the rotated one taken back at once")
	}

	// With --bump-revision, the next unrelated write is ahead of everything before the restore.
	rules.Remember(history, at(rotated, 200), at(retired, 100), time.Now())
	if isReplay(at(retired, 9000), at(rotated, 9000)) {
		t.Error("the rotated certificate was refused after a bump")
	}
}

func TestTheDeprecatedEntryPointsGiveWhatTheNewOnesDo(t *testing.T) {
	policy, now, facts := rules.DefaultPolicy(), time.Now(), reporting(foundFaulty(2, bad), m01, m01, m01AndM03)
	stored := config(bad)
	all := rules.EvaluateCluster(policy, rules.ClusterState{Facts: facts, Objects: []*rules.Object{stored}}, now).Results
	var loop []rules.Sighting
	for i := range 5 {
		loop = append(loop, rules.Sighting{Object: rules.FromSecret(fixedSecret(int64(i), now.Add(365*fixture.Day))), After: time.Duration(i) * time.Second})
	}
	kubeadms := rules.Write{Stored: config(good), Proposed: stored, Writer: rules.Writer{Manager: "kubeadm"}}
	for name, test := range map[string]struct{ got, want any }{
		"EvaluateStored":    {rules.EvaluateStored(policy, stored, facts, now), all.On(stored.Ref)},
		"Inspect":           {rules.Inspect(policy, stored, facts, now), all.On(stored.Ref).Worded()},
		"EvaluateReport":    {rules.EvaluateReport(policy, facts.Servers()[1], stored, now), all.On(rules.NodeRef("master02"))},
		"EvaluateAbsence":   {rules.EvaluateAbsence(policy, facts)[0].Rule, "config-removed"},
		"EvaluateSightings": {rules.EvaluateSightings(policy, loop, 5*time.Second, facts, now)[0].Rule, "serving-loop-running"},
		"EvaluateProbe":     {rules.EvaluateProbe(policy, "kubeadm-config", &probe.Outcome{})[0].Rule, "webhook-not-answering"},
		"Latch":             {rules.Latch(policy, kubeadms, facts, now)[0].To, fixture.EtcdDir + "node-master01.pem"},
	} {
		if !reflect.DeepEqual(test.got, test.want) || reflect.ValueOf(test.got).Len() == 0 {
			t.Errorf("%s: got %v, want %v", name, test.got, test.want)
		}
	}
}

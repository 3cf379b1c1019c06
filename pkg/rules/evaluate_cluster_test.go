package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestWhatTheReportsLeaveOpenIsNotChecked(t *testing.T) {
	whole := func(servers []facts.Server) {
		for _, server := range servers {
			server.Report.Keys = &facts.Keys{}
		}
	}
	for name, test := range map[string]struct {
		change func([]facts.Server)
		want   string
	}{
		"all is known": {func([]facts.Server) {}, ""},
		"no report":    {func(s []facts.Server) { s[1].Report, s[2].Report = nil, nil }, "no report from master02 and master03"},
		"lapsed":       {lapsed(1), "master01 is too old"},
		"overdue":      {func(s []facts.Server) { down(1)(s); s[0].Report.IntervalSeconds = 60 }, "master01 should have been replaced"},
		"an old agent": {func(s []facts.Server) { s[0].Report.Keys = nil }, "master01 has no keys"},
		"cut":          {func(s []facts.Server) { s[0].Report.Keys, s[0].Report.Cut = nil, true }, "master01 could not list everything"},
		"unseen files": {func(s []facts.Server) { s[0].Report.Unseen = []string{"/srv/a.crt"} }, "master01 says that /srv/a.crt"},
		"an edit":      {foundFaulty(1, bad), "master01 has findings about settings that have changed"},
	} {
		known := reporting(func(s []facts.Server) { whole(s); test.change(s) }, m01, m01, m01)
		entries := rules.EvaluateCluster(rules.DefaultPolicy(), rules.ClusterState{Facts: known, Objects: []*rules.Object{config(good)}}, time.Now()).NotChecked
		if test.want == "" && len(entries) == 0 {
			continue
		}
		if len(entries) != 1 || test.want == "" || !strings.Contains(entries[0].Reason, test.want) || !strings.Contains(entries[0].Remedy, "certlatch preflight") {
			t.Errorf("%s: got %+v", name, entries)
		}
	}
}

func TestAReportedFindingIsShownWhateverIsStored(t *testing.T) {
	known := reporting(func(servers []facts.Server) {
		down(2)(servers)
		servers[1].Report.Findings = []facts.ReportedFinding{
			{Rule: "node-cert-unusable", Level: "deny", Field: "scheduler.conf", Problem: "It expired."},
			{Rule: "of-a-newer\nrelease", Level: "warn", Field: "a", ConfigDigest: "00"},
		}
	}, m01, m01, m01)
	for _, objects := range [][]*rules.Object{nil, {config(good)}, {config("oops")}} {
		got := rules.EvaluateCluster(rules.DefaultPolicy(), rules.ClusterState{Facts: known, Objects: objects}, time.Now()).Results.On(rules.NodeRef("master02"))
		if len(got) != 2 || !strings.HasPrefix(got[0].Problem, "It expired. master02 is down") || got[1].Rule != `"of-a-newer\nrelease"` {
			t.Errorf("got %v", got.Worded())
		}
	}
}

func TestADenialSaysThatTheNodeItRestsOnIsDown(t *testing.T) {
	problem := onStored(rules.DefaultPolicy(), good, reporting(down(3), m01, m01, ""))[0].Problem
	if !strings.Contains(problem, "is missing on master03") || !strings.Contains(problem, "master03 is down (NotReady)") {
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
		secret := fixture.FixedServing("", "", serial, valid)
		secret.ResourceVersion = fmt.Sprint(revision)
		return rules.FromSecret(secret)
	}
	history := &facts.History{}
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

func TestAReportVouchesForEtcdOnlyWhileTheNodesAreTheSame(t *testing.T) {
	for name, test := range map[string]struct {
		compared []string
		age      time.Duration
		want     rules.Status
	}{
		"the same Nodes":    {[]string{"master01", "master02", "master03"}, 0, rules.StatusOK},
		"a Node is deleted": {[]string{"master01", "master02", "master03", "master04"}, 0, rules.StatusNotSeen},
		"hours ago":         {[]string{"master01", "master02", "master03"}, 2 * time.Hour, rules.StatusNotSeen},
	} {
		known := reporting(func(servers []facts.Server) { servers[0].Report.Etcd = &facts.EtcdLook{Nodes: test.compared} }, m01, m01, m01)
		state := rules.ClusterState{Facts: known, Objects: []*rules.Object{config(good)}, UpgradeTo: 35}
		questions := rules.EvaluateCluster(rules.DefaultPolicy(), state, time.Now().Add(test.age)).Answer.Questions
		etcd := questions[slices.IndexFunc(questions, func(q rules.Question) bool { return q.ID == "etcd" })]
		if etcd.Status != test.want {
			t.Errorf("%s: got %+v", name, etcd)
		}
	}
}

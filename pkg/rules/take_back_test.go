package rules_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestOnlyARecentVersionWithoutADenialCanBeTakenBack(t *testing.T) {
	now := time.Now()
	allReportIt := fixture.Reporting(fixture.Founded, m01AndM03, m01AndM03, m01AndM03)
	for name, test := range map[string]struct {
		replaced rules.Replaced
		denies   bool
	}{
		"its evidence has gone since": {rules.Replaced{Object: config(bad), Facts: allReportIt, At: now}, false},
		"it was denied at the time":   {rules.Replaced{Object: config(bad), Facts: threeMasters.Facts, At: now}, true},
		"it was replaced yesterday":   {rules.Replaced{Object: config(bad), Facts: allReportIt, At: now.Add(-fixture.Day)}, true},
		"it was another text":         {rules.Replaced{Object: config(good + "clusterName: a"), Facts: allReportIt, At: now}, true},
	} {
		cluster := rules.Cluster{Facts: threeMasters.Facts, Replaced: &test.replaced}
		results := rules.Evaluate(rules.DefaultPolicy(), rules.Write{Stored: config(good), Proposed: config(bad)}, cluster, now)
		if results.Denies() != test.denies || len(results) == 0 {
			t.Errorf("%s: got %v", name, results.Worded())
		}
	}
}

func TestAfterAnUnseenEditOnlyWhatMayBeTheWayBackPasses(t *testing.T) {
	now := time.Now()
	running := func(pairs ...string) facts.Facts {
		pods := map[string]map[string]facts.Pod{}
		for i, pair := range pairs {
			pods[fmt.Sprintf("master%02d", i+1)] = draft{pair: pair, ca: "ca.pem"}.pods()
		}
		return fixture.Surveyed(fixture.Servers("master01", "master02", "master03"), facts.Running{Pods: pods})
	}
	reportedUntil := func(end time.Time) facts.Facts {
		known := fixture.Reporting(fixture.Founded, m01AndM03, m01AndM03, m01AndM03)
		for _, server := range known.Servers() {
			server.Report.Time = end.Add(-facts.MaxReportAge)
		}
		return known
	}
	const m03 = "node-master03"
	recently, podsUnread := now.Add(-10*time.Minute), running().Without(facts.Pods, "HTTP 503")
	for name, test := range map[string]struct {
		known    facts.Facts
		editedAt time.Time
		denies   bool
	}{
		"the pods cannot be read":              {podsUnread, recently, false},
		"the same, a day after the edit":       {podsUnread, now.Add(-fixture.Day), true},
		"the API servers in sight run with it": {running(m03, m03), recently, false},
		"one of them runs with another":        {running(m01, m03), recently, true},
		"there are no pods":                    {running(), recently, true},
		"its reports have lapsed since":        {reportedUntil(now.Add(-time.Minute)), recently, false},
		"its reports had lapsed before":        {reportedUntil(now.Add(-time.Hour)), recently, true},
		"a report says that a node is without": {fixture.Reporting(fixture.Founded, m01, m01, m01AndM03).Without(facts.Pods, "HTTP 503"), recently, true},
	} {
		cluster := rules.Cluster{Facts: test.known, Replaced: &rules.Replaced{At: test.editedAt}}
		results := rules.Evaluate(rules.DefaultPolicy(), rules.Write{Stored: config(good), Proposed: config(bad)}, cluster, now)
		if results.Denies() != test.denies || len(results) == 0 {
			t.Errorf("%s: got %v", name, results.Worded())
		}
	}
}

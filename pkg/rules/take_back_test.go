package rules_test

import (
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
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

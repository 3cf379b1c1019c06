package preflight

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestADenialIsPublishedOnlyOnceASecondPassConfirmsIt(t *testing.T) {
	var c confirmation
	// A pass sees these denials, beside a warning. It publishes those after the colon, or nothing at all for a dash.
	for i, step := range []string{":", "a:-", ":", "a:-", "a:a", "a:a", "ab:-", "ac:a", "ac:ac"} {
		seen, want, _ := strings.Cut(step, ":")
		results := rules.Results{{Action: rules.Warn}}
		for _, id := range seen {
			results = append(results, rules.Result{Rule: string(id), Action: rules.Deny})
		}
		got := "-"
		if confirmed, isDue := c.confirm(results); isDue {
			got = ""
			for _, result := range confirmed[1:] {
				got += result.Rule
			}
		}
		if got != want {
			t.Errorf("pass %d, %s: got %q", i, step, got)
		}
	}
}

func TestAReporterThatCannotPublishExits(t *testing.T) {
	for want, failure := range map[int]error{maxFailuresInARow: errors.New("connection refused"), 1: apierrors.NewUnauthorized("")} {
		passes := 0
		err := repeat(t.Context(), func(error) {}, func() (time.Duration, error) {
			passes++
			return 0, fmt.Errorf("cannot get it: %w", failure)
		})
		if !errors.Is(err, failure) || passes != want {
			t.Errorf("%v after %d passes", err, passes)
		}
	}
}

func TestAReportIsWrittenAgainOnlyForAChangeOrAfterADay(t *testing.T) {
	start := time.Now().Truncate(time.Second)
	report := func(after time.Duration, level, problem string) facts.Report {
		return facts.Report{Version: facts.ReportVersion, Time: start.Add(after), Findings: []facts.ReportedFinding{{Level: level, Problem: problem}}}
	}
	published := facts.ParseReport(report(0, "warn", "port 1").Encode())
	if !isUpToDate(published, report(time.Hour, "warn", "port 2")) || isUpToDate(published, report(time.Hour, "deny", "port 1")) ||
		isUpToDate(published, report(25*time.Hour, "warn", "port 1")) || isUpToDate(nil, report(0, "warn", "")) {
		t.Error("want only the first to be up to date")
	}
}

func TestAKeyThatWasCopiedWithItsOldDateStillCountsAsChanged(t *testing.T) {
	now := time.Now()
	longAgo := now.Add(-300 * 24 * time.Hour)
	report := func(at time.Time, key string) *facts.Report {
		return &facts.Report{Time: at, Keys: &facts.Keys{Tokens: &facts.Trust{Accepts: []string{key}}, Changed: longAgo}}
	}
	before, same, other, later := report(now.Add(-time.Hour), "a"), report(now, "a"), report(now, "b"), report(now, "b")
	same.Follow(before, false)
	other.Follow(before, false)
	later.Follow(other, false)
	if !same.Keys.Changed.Equal(longAgo) || !other.Keys.Changed.Equal(before.Time) || !later.Keys.Changed.Equal(before.Time) {
		t.Errorf("got %v, %v and %v", same.Keys.Changed, other.Keys.Changed, later.Keys.Changed)
	}
}

func TestWhatAHealthyUpgradeShowsTooIsDeniedOnlyOnceItLasts(t *testing.T) {
	down := rules.Results{{Rule: "etcd-handshake", Action: rules.Deny, Finding: rule.Finding{Level: rule.Deny, IsTransient: true, Consequence: rule.StopsUpgrade}}}
	seen, start := firstSeen{}, time.Now()
	for _, pass := range []struct {
		after   time.Duration
		results rules.Results
		want    rules.Action
	}{{0, down, rules.Warn}, {4 * time.Minute, down, rules.Warn}, {5 * time.Minute, down, rules.Deny}, {6 * time.Minute, nil, rules.Allow}, {7 * time.Minute, down, rules.Warn}} {
		got := seen.soften(pass.results, start.Add(pass.after))
		if got.Action() != pass.want || pass.want == rules.Warn && (got[0].Consequence != 0 || got[0].Level != rule.Warn) {
			t.Errorf("after %v: got %+v, want %s", pass.after, got, pass.want)
		}
	}
}

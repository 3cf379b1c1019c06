package serving_test

import (
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/ruletest"
)

func TestLoopRunning(t *testing.T) {
	resigned := func(count int, more ...string) (versions []version) {
		for range count {
			versions = append(versions, version{server1, signed(more...)})
		}
		return versions
	}
	a, b, asked := version{server1, signed()}, version{server2, signed()}, signed("asked")
	wild := resigned(6, wildcard)
	stripped := version{server1, without(asked, "asked")}
	short := func() version { return version{server1, expiringIn(100 * fixture.Day)} }
	bad := func() version { return version{server1, listing(signed(), "a b")} }

	for _, test := range []struct {
		name     string
		versions []version
		// over is the time across which they are spread, of the 3 s.
		over time.Duration
		env  func(*rule.Env)
		says string
	}{
		{"quiet", resigned(1), 0, nil, ""},
		{"two pairs", resigned(3), 3 * time.Second, nil, ""},
		{"a short burst", resigned(20), time.Second, nil, ""},
		{"each with a new name", append(append(resigned(3), resigned(3, "a")...), resigned(3, "a", "b")...), 3 * time.Second, nil, ""},
		{"no known cause", resigned(4), 3 * time.Second, nil, "(unknown): 1.0 certificates a second, written by server master01 (v1.34.3)."},
		{"replay", []version{a, b, a, b, a}, 3 * time.Second, nil, "(replay)"},
		{"two writers", []version{a, b, a, b, a}, 3 * time.Second, nil, "written by server master01 (v1.34.3) and server master02 (v1.34.3)."},
		{"mismatch", resigned(5, wildcard), 3 * time.Second, mixed, "(version mismatch)"},
		{"mismatch, with the odd replay", append(wild, wild[1], wild[3]), 3 * time.Second, mixed, "(version mismatch)"},
		{"a wildcard by hand", resigned(5, wildcard), 3 * time.Second, nil, "(bad name)"},
		{"a URL", []version{bad(), bad(), bad(), bad()}, 3 * time.Second, nil, "(bad name)"},
		{"short lifetime", []version{short(), short(), short(), short()}, 3 * time.Second, nil, "120-day"},
		{"flapping name", []version{{server1, asked}, stripped, {server1, signed("asked")}, stripped, {server1, signed("asked")}}, 3 * time.Second, nil, "(flapping name)"},
		{"flapping key", []version{a, {"cert-manager", signed()}, b, {"cert-manager", signed()}}, 3 * time.Second, nil, "cert-manager keeps storing"},
	} {
		t.Run(test.name, func(t *testing.T) {
			observation, env := &rules.Observation{Length: 3 * time.Second}, rule.Env{Facts: fixture.Facts("master01", "master02"), Now: time.Now()}
			for i, v := range test.versions {
				observation.Sightings = append(observation.Sightings, rules.Sighting{Object: rules.FromSecret(fixture.WrittenBy(v.writer, v.secret)), After: test.over * time.Duration(i) / time.Duration(max(len(test.versions)-1, 1))})
			}
			if test.env != nil {
				test.env(&env)
			}
			var level rule.Level
			if test.says != "" {
				level = rule.Deny
			}
			ruletest.Expect(t, "serving-loop-running", watched(observation, env), level, test.says)
		})
	}
}

func TestALongWatchSeesWhatAShortOneWould(t *testing.T) {
	for _, test := range []struct {
		name  string
		pairs int
		every time.Duration
		want  rule.Level
		says  string
	}{
		{"a loop of five seconds", 50, 100 * time.Millisecond, rule.Deny, "A loop ran for 5s and then stopped (unknown): 10.0 certificates a second"},
		{"a fast one that lasts", 599, 100 * time.Millisecond, rule.Deny, "A loop is running (unknown): 10.0 certificates a second"},
		{"a slow one that lasts", 5, 10 * time.Second, rule.Deny, "A loop is running (unknown): 0.1 certificates a second"},
		{"a burst as servers join", 10, 100 * time.Millisecond, "", ""},
		{"servers that rotate in turn", 3, 5 * time.Second, "", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			observation := &rules.Observation{Length: time.Minute}
			for i := range 1 + test.pairs {
				observation.Sightings = append(observation.Sightings, rules.Sighting{Object: rules.FromSecret(fixture.WrittenBy(server1, signed())), After: test.every * time.Duration(i)})
			}
			ruletest.Expect(t, "serving-loop-running", watched(observation, rule.Env{Now: time.Now()}), test.want, test.says)
		})
	}
}

func watched(observation *rules.Observation, env rule.Env) rules.Results {
	return rules.EvaluateCluster(rules.DefaultPolicy(), rules.ClusterState{Facts: env.Facts, Observations: []rules.Observation{*observation}}, env.Now).Results
}

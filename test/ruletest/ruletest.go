// Package ruletest runs one rule's cases through the whole engine, so that they meet the policy and the guards.
package ruletest

import (
	"slices"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Expect compares one rule's results. says holds a part of each one's field and message, separated by " | ",
// and there must be no other. A part may start with a level of its own. An empty level expects none.
func Expect(t *testing.T, id string, results rules.Results, level rule.Level, says string) rules.Results {
	t.Helper()
	results = slices.DeleteFunc(slices.Clone(results), func(r rules.Result) bool { return r.Rule != id })
	var wanted []string
	if level != "" {
		wanted = strings.Split(says, " | ")
	}
	matches := func(r rules.Result, part string) bool {
		rest, namesLevel := strings.CutPrefix(part, string(r.Level)+": ")
		return (namesLevel || r.Level == level) && strings.Contains(r.Field+": "+r.Worded().Message, rest)
	}
	if !slices.EqualFunc(results, wanted, matches) {
		t.Errorf("want %q with %q, got %d:", level, wanted, len(results))
		for _, r := range results {
			t.Logf("%s %s: %s", r.Level, r.Field, r.Worded().Message)
		}
	}
	if info, known := rules.Lookup(id); !known || level != "" && !slices.Contains(info.Levels, level) {
		t.Errorf("there is no rule %s with the level %q", id, level)
	}
	return results
}

// Judge evaluates a write in the surroundings that env describes, or the proposed object as stored if env is Inspecting.
func Judge(env rule.Env, stored, proposed *rules.Object) rules.Results {
	policy := rules.Policy{Mode: rules.Enforce, Kubeadm: env.Kubeadm, Serving: env.Serving}
	if env.Inspecting {
		return rules.EvaluateCluster(policy, rules.ClusterState{Facts: env.Facts, Objects: []*rules.Object{proposed}}, env.Now).Results
	}
	write := rules.Write{Stored: stored, Proposed: proposed, Writer: rules.Writer{Manager: env.Writer, User: env.User}}
	return rules.Evaluate(policy, write, rules.Cluster{Facts: env.Facts, History: env.History}, env.Now)
}

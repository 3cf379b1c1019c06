package probe_test

import (
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/ruletest"
)

func TestOnlyOurOwnFindingIsAnAnswer(t *testing.T) {
	ruletest.Expect(t, "webhook-not-answering", probed(&facts.Probe{Replies: []string{"would deny: a: [config-unreadable] b"}}), "", "")
	ruletest.Expect(t, "webhook-not-answering", probed(&facts.Probe{Replies: []string{"[other-policy] no"}, Suspect: "No pod."}), rule.Deny, "not judging this object. No pod.")
}

func probed(probe *facts.Probe) rules.Results {
	return rules.EvaluateCluster(rules.DefaultPolicy(), rules.ClusterState{Probes: map[string]*facts.Probe{"k3s-serving": probe}}, time.Now()).Results
}

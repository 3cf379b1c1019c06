package rules

import (
	"time"

	"github.com/certlatch/certlatch/pkg/rules/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// EvaluateNodeFiles runs the checks of a control-plane node on what was read there.
func EvaluateNodeFiles(policy Policy, snapshot *node.Snapshot, now time.Time) Assessment {
	e := newEvaluation(policy, snapshot.Facts, now)
	e.object, e.overrides = Ref{Name: "node"}, snapshot.Overrides
	results := e.gate(snapshot.Config, snapshot.Config).review(run(e, nodeRules, nil, snapshot))

	results = append(results, e.metByUpgrade(snapshot.Config, snapshot.UpgradeTo)...)
	if policy.Rules[kubeadm.RemovedArgumentRule] != rule.Off {
		results = append(results, e.decide(ruleFindings{id: kubeadm.RemovedArgumentRule, findings: snapshot.RefusedFlags()})...)
	}
	return Assessment{results.withSiblingOverrides(), append(snapshot.NotChecked(), releaseNotChecked(snapshot.Config, snapshot.UpgradeTo)...)}
}

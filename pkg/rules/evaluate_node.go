package rules

import (
	"time"

	"github.com/certlatch/certlatch/pkg/rules/node"
)

// EvaluateNodeFiles runs the checks of a control-plane node on what was read there.
func EvaluateNodeFiles(policy Policy, snapshot *node.Snapshot, now time.Time) Assessment {
	e := newEvaluation(policy, snapshot.Facts, now)
	e.object = Ref{Name: "node"}
	g := e.gate(snapshot.Config, snapshot.Config)
	g.overrides = snapshot.Overrides
	return Assessment{Results: g.review(run(e, nodeRules, nil, snapshot)), NotChecked: snapshot.NotChecked()}
}

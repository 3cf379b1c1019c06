package rules

import (
	"time"

	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Judge returns the verdict on a write. It is Evaluate, capped and worded.
func Judge(policy Policy, write Write, cluster Cluster, now time.Time) Verdict {
	return Evaluate(policy, write, cluster, now).Capped().Worded()
}

// Inspect returns the verdict on an object that is already stored. It is EvaluateStored, capped and worded.
func Inspect(policy Policy, object *Object, facts rule.Facts, now time.Time) Verdict {
	return EvaluateStored(policy, object, facts, now).Capped().Worded()
}

// InspectNode returns the verdict on what was read on a control-plane node. It is EvaluateNode, capped and worded.
func InspectNode(policy Policy, snapshot *node.Snapshot, now time.Time) Verdict {
	return EvaluateNode(policy, snapshot, now).Capped().Worded()
}

package rules

import (
	"slices"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/probe"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Judge returns the verdict on a write.
//
// Deprecated: Use Evaluate, and then Capped and Worded.
func Judge(policy Policy, write Write, cluster Cluster, now time.Time) Verdict {
	return Evaluate(policy, write, cluster, now).Capped().Worded()
}

// Inspect returns the verdict on an object that is already stored.
//
// Deprecated: Use EvaluateCluster, and then Capped and Worded.
func Inspect(policy Policy, object *Object, facts rule.Facts, now time.Time) Verdict {
	return EvaluateStored(policy, object, facts, now).Capped().Worded()
}

// InspectNode returns the verdict on what was read on a control-plane node.
//
// Deprecated: Use EvaluateNodeFiles, and then Capped and Worded.
func InspectNode(policy Policy, snapshot *node.Snapshot, now time.Time) Verdict {
	return EvaluateNode(policy, snapshot, now).Capped().Worded()
}

// EvaluateNode runs the checks of a control-plane node on what was read there.
//
// Deprecated: Use EvaluateNodeFiles, which also says what could not be judged.
func EvaluateNode(policy Policy, snapshot *node.Snapshot, now time.Time) Results {
	return EvaluateNodeFiles(policy, snapshot, now).Results
}

// EvaluateStored runs the state checks on an object that is already stored.
//
// Deprecated: Use EvaluateCluster.
func EvaluateStored(policy Policy, object *Object, facts rule.Facts, now time.Time) Results {
	if object == nil {
		return nil
	}
	return EvaluateCluster(policy, ClusterState{Facts: facts, Objects: []*Object{object}}, now).Results.On(object.Ref)
}

// EvaluateReport returns the findings that hold in a server's report.
//
// Deprecated: Use EvaluateCluster.
func EvaluateReport(policy Policy, server rule.Node, stored *Object, now time.Time) Results {
	server.ControlPlane = true
	state := ClusterState{Facts: rule.NewFacts([]rule.Node{server}, time.Time{})}
	if stored != nil {
		state.Objects = []*Object{stored}
	}
	return EvaluateCluster(policy, state, now).Results.On(NodeRef(server.Name))
}

// EvaluateSightings looks for a loop in the versions that a serving Secret went through in a stretch of time.
//
// Deprecated: Use EvaluateCluster, with Observations.
func EvaluateSightings(policy Policy, sightings []Sighting, length time.Duration, facts rule.Facts, now time.Time) Results {
	state := ClusterState{Facts: facts, Observations: []Observation{{sightings, length}}}
	return onlyOf(loopRules[0].ID, EvaluateCluster(policy, state, now))
}

// EvaluateProbe judges what came of a dry-run write to a guarded object.
//
// Deprecated: Use EvaluateCluster, with Probes.
func EvaluateProbe(policy Policy, name string, outcome *probe.Outcome) Results {
	return EvaluateCluster(policy, ClusterState{Probes: map[string]*probe.Outcome{name: outcome}}, time.Time{}).Results
}

// EvaluateAbsence judges a cluster that has no kubeadm-config.
//
// Deprecated: Use EvaluateCluster, with LacksKubeadmConfig.
func EvaluateAbsence(policy Policy, facts rule.Facts) Results {
	return onlyOf(kubeadm.RemovedRule, EvaluateCluster(policy, ClusterState{Facts: facts, LacksKubeadmConfig: true}, time.Time{}))
}

// Latch returns the edits that keep the stored etcd pair in one of kubeadm's own updates.
//
// Deprecated: Use PlanLatch, which also says why.
func Latch(policy Policy, write Write, facts rule.Facts, now time.Time) []rule.Repair {
	return PlanLatch(policy, write, facts, now).Repairs
}

func onlyOf(id string, assessment Assessment) Results {
	return slices.DeleteFunc(assessment.Results, func(r Result) bool { return r.Rule != id })
}

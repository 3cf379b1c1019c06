// Package rules is certlatch's engine. It turns what is known of a cluster, and a policy, into results.
// It does no I/O and reads no clock.
//
// Read the objects with [FromConfigMap] or [FromSecret], and the cluster's Nodes with the package facts.
// Then call one of the three entry points:
//
//	[Evaluate]            a write
//	[EvaluateCluster]     all that a cluster stores, lacks and reports
//	[EvaluateNodeFiles]   what was read on one control-plane node
//
// [Results] are complete, and their values are raw. [Results.Problems] gives them as a reader counts them,
// and [Result.Worded] makes one safe to print.
//
// A repair in Results, or from [PlanLatch], changes only a guarded object, and is offered only if the evidence
// shows that it is safe. No advice changes a node.
//
// The public API is what this comment and the Examples show, here and in the packages facts and node. It keeps
// working from release to release. Any other exported name serves certlatch's own commands, and may change.
package rules

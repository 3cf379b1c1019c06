// Package rules is certlatch's engine. It turns a write, the facts about a cluster and a policy into
// results. It does no I/O and reads no clock.
//
// Read the objects with [FromConfigMap] or [FromSecret], and the cluster's Nodes with the package facts.
// Then call one of these:
//
//	                    as data            worded
//	a write             [Evaluate]         [Judge]
//	a stored object     [EvaluateStored]   [Inspect]
//	a node's files      [EvaluateNode]     [InspectNode]
//
// [Results] are complete, and their values are raw. A [Verdict] is capped, has its closing sentences,
// and is safe to print.
//
// The rules themselves are in the packages kubeadm, serving and node, one to a file.
package rules

package kubeadm

import (
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/pkiname"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// basis is the reason to believe that every control-plane node has a file in etcd.external.
type basis int

const (
	noBasis basis = iota
	reportedLacking
	onEveryNode
	copiedByJoin
	colocatedEtcd
	hostDeparted
	// cannotTell is noBasis in a cluster whose founder is gone, so that no path could have one.
	cannotTell
)

// weigh asks the reports first, and infers from names and ages only where they do not settle it.
func weigh(file string, o owner, etcd *kubeadmconfig.ExternalEtcd, env rule.Env) basis {
	reports := reportsOn(file, env)
	others := len(otherNodes(env.Facts, o.name))
	isControlPlane := o.isNode && others < len(env.Facts.ControlPlane())
	switch {
	case len(reports.lacking()) > 0:
		return reportedLacking
	case o.name == "" || isListedAsShared(file, env):
		return onEveryNode
	case !env.Kubeadm.TrustFoundingNode:
		return noBasis
	case reports.onEveryNode(o), isControlPlane && others == 0, allRunWith(file, env.Facts):
		return onEveryNode
	case o.name == env.Facts.Founder():
		return copiedByJoin
	case isControlPlane && o.prefix != "" && allRunEtcd(etcd, env.Facts):
		return colocatedEtcd
	case env.Facts.FounderGone() && o.prefix == pkiname.NodePrefix && !o.isNode:
		return hostDeparted
	case env.Facts.FounderGone():
		return cannotTell
	}
	return noBasis
}

func isListedAsShared(file string, env rule.Env) bool {
	file = path.Clean(file)
	return slices.ContainsFunc(env.Kubeadm.SharedFiles, func(pattern string) bool {
		// An entry that is no valid pattern is still a path.
		matches, _ := path.Match(path.Clean(pattern), file)
		return matches || path.Clean(pattern) == file
	})
}

// allRunEtcd reports whether every control-plane node is an etcd endpoint. kubespray gives those every pair.
func allRunEtcd(etcd *kubeadmconfig.ExternalEtcd, known facts.Facts) bool {
	members := sets.New[string]()
	for _, endpoint := range etcd.Endpoints {
		host := hostname.Of(endpoint)
		members.Insert(known.NodeAt(host), nodeWithShortNameOf(host, known))
	}
	return members.HasAll(otherNodes(known, "")...)
}

// inferredDenial is the level of a denial that rests on names and ages alone. It is only a warning for an
// edit that may be taken back, and for a stored object if what might have cleared it could not be read.
func inferredDenial(env rule.Env, runsAsProposed func(facts.Pod) bool) rule.Level {
	evidence := []facts.Evidence{facts.Nodes, facts.Pods, facts.DiscoveryInfo}
	if mayTakeBack(env, runsAsProposed) || env.Inspecting && slices.ContainsFunc(evidence, env.Facts.CouldNotRead) {
		return rule.Warn
	}
	return rule.Deny
}

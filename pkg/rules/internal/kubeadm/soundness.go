package kubeadm

import (
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// isSound reports whether evidence shows that every control-plane node has a file. A name alone is no evidence.
func isSound(file string, env rule.Env) bool {
	o, reports := ownerOf(file, env.Facts), reportsOn(file, env)
	switch {
	case len(reports.lacking()) > 0:
		return false
	case isListedAsShared(file, env):
		return true
	case o.name != "" && !env.Kubeadm.TrustFoundingNode:
		return false
	}
	isFounders := o.name != "" && o.name == env.Facts.Founder() && !founderRunsWithAnother(file, env.Facts)
	return isFounders || reports.onEveryNode(o) || allRunWith(file, env.Facts)
}

// founderRunsWithAnother reports whether the founder's API server shows its own key pair under other paths.
// A file can have the founder's name and still be mistyped, as in its directory.
func founderRunsWithAnother(file string, known facts.Facts) bool {
	pod := known.Server(known.Founder()).Pods[kubeadmconfig.APIServer]
	return pod.Exists() && !usesEtcdFile(file)(pod) && ownerOf(pod.Flags.Last("etcd-certfile"), known).name == known.Founder()
}

// passesByNameAlone reports whether etcd-cert-node-specific accepts a file for its name, although it is not sound.
func passesByNameAlone(file string, env rule.Env) bool {
	name := ownerOf(file, env.Facts).name
	return (name == "" || name == env.Facts.Founder() && env.Kubeadm.TrustFoundingNode) && !isSound(file, env)
}

// isUnproven reports whether a file passes by its name alone, and no API server runs with it.
// That is how a mistyped path looks. It is false while the pods are unknown.
func isUnproven(file string, env rule.Env) bool {
	return knowsPods(env.Facts) && passesByNameAlone(file, env) &&
		!anyAPIServer(env.Facts, usesEtcdFile(file))
}

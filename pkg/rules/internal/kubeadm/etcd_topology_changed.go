package kubeadm

import (
	"strings"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdTopologyChanged = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "etcd-topology-changed",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "External etcd becomes local (deny), or local etcd becomes external (warn).",
		Doc: `A configuration without etcd.external means local etcd, so losing that section is enough. The next upgrade then
looks for etcd pods that do not exist. The other direction only warns, and an edit back to what runs passes.`,
		RestsOn: fields("etcd.external"),
	},
	Change: change(func(stored, proposed *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		switch {
		case stored.External != nil && proposed.External == nil && !runsLocalEtcd(env.Facts):
			level := inferredDenial(env, usesLocalEtcd)
			if anyAPIServer(env.Facts, usesEndpointOf(stored.External)) {
				level = rule.Deny
			}
			return []rule.Finding{{
				Level: level, Field: "etcd", Value: strings.Join(stored.External.Endpoints, ","), Consequence: rule.StopsUpgrade,
				Problem: "The external etcd at " + text.List(stored.External.Endpoints) + " would be replaced by a local one, " +
					"so kubeadm upgrade would look for etcd pods that do not exist.",
				Plans: remedy.FirstOf(remedy.Keep{What: "etcd.external"}),
			}}
		case stored.External == nil && proposed.External != nil:
			if !runsLocalEtcd(env.Facts) && allRun(kubeadmconfig.APIServer, env.Facts, usesEndpointOf(proposed.External)) {
				return nil
			}
			return []rule.Finding{{
				Level: rule.Warn, Field: "etcd", Value: strings.Join(proposed.External.Endpoints, ","),
				Problem: "etcd changes from local to external, so the next upgrade points the API servers at " +
					text.List(proposed.External.Endpoints) + ".",
				Plans: remedy.FirstOf(remedy.CheckTheData),
			}}
		}
		return nil
	}),
}

// runsLocalEtcd reports whether every control-plane node has an etcd pod, and an API server that uses it.
func runsLocalEtcd(known facts.Facts) bool {
	return allRun(kubeadmconfig.Etcd, known, facts.Pod.Exists) && allRun(kubeadmconfig.APIServer, known, usesLocalEtcd)
}

func usesLocalEtcd(pod facts.Pod) bool {
	return hostname.IsLocal(hostname.Of(pod.Flags.Last("etcd-servers")))
}

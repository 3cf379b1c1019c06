package kubeadm

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const endpointsField = "etcd.external.endpoints"

var etcdEndpointsLost = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "etcd-endpoints-lost",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "External etcd has no endpoint (deny), or none of the stored ones survives (warn).",
		Doc: `With no endpoint, an upgrade installs an API server with an empty --etcd-servers, which does not start. Replacing
members one at a time passes. Replacing all at once is right for a move to another etcd, so it only warns.`,
	},
	State: state(func(config *kubeadmconfig.Config, _ rule.Env) []rule.Finding {
		if config.External == nil || addressesOf(config.External).Len() > 0 {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: endpointsField, Consequence: rule.StopsUpgrade,
			Problem: "It is empty, so after the next upgrade the API servers would have no etcd, and would not start.",
			Plans:   remedy.FirstOf(remedy.EtcdSettings),
		}}
	}),
	Change: change(func(stored, proposed *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		before, after := stored.External, proposed.External
		if before == nil || after == nil || addressesOf(before).Len() == 0 || addressesOf(after).Len() == 0 {
			return nil
		}
		if anEndpointSurvives(before, after) || allRun(kubeadmconfig.APIServer, env.Facts, usesEndpointOf(after)) {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Warn, Field: endpointsField, Value: strings.Join(after.Endpoints, ","),
			Problem: "None of " + text.List(before.Endpoints) + " is left, so the next upgrade points the API servers at " +
				text.List(after.Endpoints) + " alone.",
			Plans: remedy.FirstOf(remedy.CheckTheData),
		}}
	}),
}

func anEndpointSurvives(before, after *kubeadmconfig.ExternalEtcd) bool {
	return addressesOf(before).Intersection(addressesOf(after)).Len() > 0
}

// addressesOf returns the endpoints in lower case, without scheme or trailing slash.
func addressesOf(etcd *kubeadmconfig.ExternalEtcd) sets.Set[string] {
	addresses := sets.New[string]()
	for _, endpoint := range etcd.Endpoints {
		endpoint = strings.ToLower(strings.TrimSpace(endpoint))
		endpoint = strings.TrimPrefix(strings.TrimPrefix(endpoint, "https://"), "http://")
		addresses.Insert(strings.TrimSuffix(endpoint, "/"))
	}
	return addresses.Delete("")
}

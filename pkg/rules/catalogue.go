package rules

import (
	"github.com/certlatch/certlatch/pkg/rules/agreement"
	"github.com/certlatch/certlatch/pkg/rules/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/probe"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/pkg/rules/serving"
)

var (
	kubeadmRules   = kubeadm.Rules()
	servingRules   = serving.Rules()
	nodeRules      = node.Rules()
	loopRules      = []rule.Rule[*serving.Observation]{serving.LoopRule()}
	agreementRules = agreement.Rules()
	probeRules     = probe.Rules()
)

// Group is the rules that judge one kind of thing.
type Group struct {
	Title string
	// Kind is that of the guarded objects, "" for the checks of a node, KindServers, or "Cluster" for those of scan alone.
	Kind  string
	Rules []rule.Info
}

// KindServers is that of the Group whose rules compare servers with each other.
const KindServers = "Servers"

// Catalogue returns every rule.
func Catalogue() []Group {
	return []Group{
		{"ConfigMap kubeadm-config", KindConfigMap, infos(kubeadmRules)},
		{"Secrets k3s-serving and rke2-serving", KindSecret, infos(servingRules)},
		{"Control-plane nodes (preflight)", "", infos(nodeRules)},
		{"Servers that must agree (scan and the metrics)", KindServers, infos(agreementRules)},
		{"A live cluster (scan)", "Cluster", append(infos(loopRules), infos(probeRules)...)},
	}
}

// Lookup finds a rule by its ID.
func Lookup(id string) (rule.Info, bool) {
	for _, group := range Catalogue() {
		for _, info := range group.Rules {
			if info.ID == id {
				return info, true
			}
		}
	}
	return rule.Info{}, false
}

func infos[T any](rules []rule.Rule[T]) []rule.Info {
	list := make([]rule.Info, len(rules))
	for i, r := range rules {
		list[i] = r.Info
	}
	return list
}

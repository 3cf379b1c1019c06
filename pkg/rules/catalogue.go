package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/agreement"
	"github.com/certlatch/certlatch/pkg/rules/internal/host"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/internal/probe"
	"github.com/certlatch/certlatch/pkg/rules/internal/serving"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var (
	kubeadmRules   = kubeadm.Rules()
	servingRules   = serving.Rules()
	nodeRules      = host.Rules()
	aheadOnNodes   = []rule.Rule[*host.Node]{host.RefusedFlags()}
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
		{"Across the servers (scan and the metrics)", KindServers, infos(agreementRules)},
		{"A live cluster (scan)", "Cluster", append(infos(loopRules), infos(probeRules)...)},
	}
}

// All returns the rules of all groups.
func All() (all []rule.Info) {
	for _, group := range Catalogue() {
		all = append(all, group.Rules...)
	}
	return all
}

// Lookup finds a rule by its ID.
func Lookup(id string) (rule.Info, bool) {
	all := All()
	if i := slices.IndexFunc(all, func(info rule.Info) bool { return info.ID == id }); i >= 0 {
		return all[i], true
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

// lackingEvidence has an entry for each kind of evidence that a source missed and that a rule needs.
func lackingEvidence(policy Policy, known facts.Facts, isKubeadms bool) []rule.NotChecked {
	blind := map[facts.Evidence][]string{}
	for _, info := range All() {
		for _, evidence := range info.Needs {
			isLacking := known.CouldNotRead(evidence) || known.Missed(evidence) == facts.Absent && isKubeadms
			if isLacking && policy.Rules[info.ID] != rule.Off {
				blind[evidence] = append(blind[evidence], info.ID)
			}
		}
	}
	var entries []rule.NotChecked
	for _, evidence := range slices.Sorted(maps.Keys(blind)) {
		entry := rule.NotChecked{
			Subject: string(evidence), IsInAnswer: true,
			Reason: fmt.Sprintf("Without %s (%s), %s could not judge in full.", evidence, known.Missed(evidence), text.List(blind[evidence])),
		}
		if known.Missed(evidence) == facts.Forbidden {
			entry.Remedy = "Run certlatch scan as a user who may read that."
		}
		entries = append(entries, entry)
	}
	return entries
}

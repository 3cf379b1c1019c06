package agreement

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var serverSettingsDiffer = rule.Rule[*Cluster]{
	Info: rule.Info{
		ID:      "server-settings-differ",
		Levels:  []rule.Level{rule.Warn},
		Summary: "k3s or RKE2 servers differ in a setting that must match, or in their encryption configuration.",
		Doc: `k3s compares such settings only when a server joins embedded etcd, so a later edit, or a server on an SQL datastore,
goes unnoticed. The rule reads the arguments that each server shows on its Node, after defaults, and needs no agent.
It covers the ranges, cluster DNS, the network backend, the egress mode, encryption, the node port range, and the
components that are turned off. It compares the encryption configurations only outside a rotation.`,
		Needs: []facts.Evidence{facts.Nodes}, Alert: rule.OnDisagreement,
	},
	State: func(_ *Cluster, env rule.Env) []rule.Finding {
		servers := slices.DeleteFunc(slices.Clone(env.Facts.Servers()), func(node facts.Server) bool { return node.Settings == nil })
		flags := sets.New[string]()
		for _, server := range servers {
			for flag := range server.Settings {
				flags.Insert(flag)
			}
		}

		var findings []rule.Finding
		rangesDiffer := len(groupBySetting(servers, "service-cidr")) > 1
		for _, flag := range sets.List(flags) {
			// The DNS address follows the Service range.
			if groups := groupBySetting(servers, flag); len(groups) > 1 && (flag != "cluster-dns" || !rangesDiffer) {
				findings = append(findings, settingDiffers(flag, groups))
			}
		}
		return append(findings, encryptionStateDiffers(servers)...)
	},
}

// These take effect only where an API server runs.
var controlPlaneSettings = sets.New("disable", "cni", "service-node-port-range")

func groupBySetting(servers []facts.Server, flag string) [][]facts.Server {
	servers = slices.DeleteFunc(slices.Clone(servers), func(node facts.Server) bool {
		_, has := node.Settings[flag]
		return !has || controlPlaneSettings.Has(flag) && !node.ControlPlane
	})
	return groupBy(servers, func(node facts.Server) string { return node.Settings[flag] })
}

func settingDiffers(flag string, groups [][]facts.Server) rule.Finding {
	const mostShown = 4
	var values []string
	for _, group := range groups[:min(len(groups), mostShown)] {
		value := "unset"
		if set := group[0].Settings[flag]; set != "" {
			value = text.Show(set)
		}
		values = append(values, value+" on "+text.List(namesOf(group)))
	}
	odd := oddOnes(groups)
	return rule.Finding{
		Level: rule.Warn, Field: "--" + flag, Value: strings.Join(odd, ","), Nodes: odd,
		Problem: fmt.Sprintf("It is %s. What the cluster does then depends on which server is asked.", strings.Join(values, ", but ")),
		Advice:  "Give every server the value with which the cluster was set up, and restart those that you changed, one at a time.",
	}
}

// oddOnes names those outside the majority, or all if there is none.
func oddOnes(groups [][]facts.Server) []string {
	if others := slices.Concat(groups[1:]...); len(groups[0]) > len(others) {
		return namesOf(others)
	}
	return namesOf(slices.Concat(groups...))
}

func encryptionStateDiffers(servers []facts.Server) []rule.Finding {
	servers = slices.DeleteFunc(slices.Clone(servers), func(node facts.Server) bool { return node.EncryptionState == "" || !node.ControlPlane })
	stages := sets.New[string]()
	for _, server := range servers {
		stage, _, _ := strings.Cut(server.EncryptionState, "-")
		stages.Insert(stage)
	}
	groups := groupBy(servers, func(node facts.Server) string { return node.EncryptionState })
	isAtRest := stages.Len() == 1 && stages.HasAny("start", "reencrypt_finished")
	if len(groups) < 2 || !isAtRest {
		return nil
	}
	odd := oddOnes(groups)
	return []rule.Finding{{
		Level: rule.Warn, Field: "encryption-config-hash", Value: strings.Join(odd, ","), Nodes: odd,
		Problem: fmt.Sprintf("The encryption configuration on %s is not the one on %s, so one side may not be able to read the other's Secrets.",
			text.List(namesOf(slices.Concat(groups[1:]...))), text.List(namesOf(groups[0]))),
		Advice: "Keep a copy of each server's encryption-config.json. Then restart the servers that have not been restarted since the last secrets-encrypt command.",
	}}
}

func settingsNotShown(known facts.Facts) []rule.NotChecked {
	hidden := namesOf(slices.DeleteFunc(slices.Clone(known.Servers()), func(node facts.Server) bool { return node.HasArgs || !node.IsK3sOrRKE2() }))
	if len(hidden) == 0 || len(known.Servers()) < 2 {
		return nil
	}
	return []rule.NotChecked{{
		Subject: strings.Join(hidden, ", "),
		Reason:  "The settings of " + text.List(hidden) + " were not compared, because the annotation node-args is missing or unreadable.",
		Remedy:  "A server writes it again when it restarts.",
	}}
}

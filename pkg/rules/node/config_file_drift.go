package node

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var configFileDrift = rule.Rule[*Snapshot]{
	Info: rule.Info{
		ID:      "config-file-drift",
		Levels:  []rule.Level{rule.Warn},
		Summary: ConfigFilePath + " differs from the stored configuration.",
		Doc: `From 1.30 kubeadm upgrade takes no configuration file, so a change to this one never reaches the cluster.
kubeadm's defaults, the order of lists, this node's own pair, name and address, skipped add-ons and
kubernetesVersion are no drift.

The command in the finding stores the whole file, with the node's own pair and its kubernetesVersion. The finding
says so where that would change them. Afterwards, kubeadm upgrade node phase control-plane rewrites a node's manifests.`,
	},
	State: func(s *Snapshot, _ rule.Env) []rule.Finding {
		if s.FileSettings == nil {
			return nil
		}
		var drifted, alsoStored []string
		for _, field := range sets.List(sets.KeySet(s.FileSettings).Union(sets.KeySet(s.StoredSettings))) {
			switch local, stored := s.FileSettings[field], s.StoredSettings[field]; {
			case local == stored:
			case field == "kubernetesVersion", isSkippedAddon(field, local), s.isOwn(local, stored), s.differsOnlyInSelf(local, stored):
				alsoStored = append(alsoStored, field)
			default:
				drifted = append(drifted, field)
			}
		}

		fix := "To apply the file, run: "
		if len(alsoStored) > 0 {
			fix = "Applying this node's file would also change " + text.List(alsoStored) +
				". On a node whose file has the stored values there, such as the first, run: "
		}
		fix += "kubeadm init phase upload-config kubeadm --config " + ConfigFilePath

		var findings []rule.Finding
		for _, field := range drifted {
			local, stored := withoutCommonItems(s.FileSettings[field], s.StoredSettings[field])
			findings = append(findings, rule.Finding{
				Level: rule.Warn, Field: field, Value: local,
				Message: fmt.Sprintf("The file has %s where the stored configuration has %s, and an upgrade applies only the stored one. %s", local, stored, fix),
			})
		}
		return findings
	},
}

// isSkippedAddon is true for what kubeadm init --skip-phases records in the stored configuration only.
func isSkippedAddon(field, local string) bool {
	return local == "" && (field == "dns.disabled" || field == "proxy.disabled")
}

// withoutCommonItems shows only what differs between two lists, which may be long.
func withoutCommonItems(a, b string) (string, string) {
	itemsA, itemsB := itemsOf(a), itemsOf(b)
	show := func(items sets.Set[string]) string {
		if items.Len() == 0 {
			return "nothing"
		}
		return text.List(sets.List(items))
	}
	if itemsA.Equal(itemsB) {
		return text.Show(a), text.Show(b)
	}
	return show(itemsA.Difference(itemsB)), show(itemsB.Difference(itemsA))
}

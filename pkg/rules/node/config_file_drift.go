package node

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var configFileDrift = rule.Rule[*Snapshot]{
	Info: rule.Info{
		ID:      "config-file-drift",
		Levels:  []rule.Level{rule.Warn},
		Summary: ConfigFilePath + " differs from the stored configuration, or cannot be read.",
		Doc: `From 1.30 kubeadm upgrade takes no configuration file, so by itself a change to this one never reaches the cluster.
kubespray from 2.27.1 is the other way round: it writes this file from the inventory and uploads it at each upgrade. There the
file wins, an edit of the ConfigMap is lost, and the inventory is the place for a change.

kubeadm's defaults, the order of lists, an endpoint without its port, this node's own pair, name and address, skipped add-ons
and kubernetesVersion are no drift. The finding says what an upload would remove, and offers the command only if no rule
would object to the result. Afterwards, kubeadm upgrade node phase control-plane rewrites a node's manifests.`,
	},
	State: func(s *Snapshot, env rule.Env) []rule.Finding {
		if s.FileError != nil {
			return []rule.Finding{{
				Level: rule.Warn, Field: path.Base(ConfigFilePath),
				Message: "It cannot be read, so it was not compared with the stored configuration. Correct it, or move it away if nothing uses it.",
			}}
		}
		if s.FileSettings == nil {
			return nil
		}
		var drifted, alsoChanged, removed []string
		for _, field := range sets.List(sets.KeySet(s.FileSettings).Union(sets.KeySet(s.StoredSettings))) {
			switch local, stored := s.FileSettings[field], s.StoredSettings[field]; {
			case local == stored, field == "controlPlaneEndpoint" && kubeadmconfig.SameEndpoint(local, stored):
			case field == "kubernetesVersion", isSkippedAddon(field, local), s.isOwn(local, stored), s.differsOnlyInSelf(local, stored):
				alsoChanged = append(alsoChanged, field)
			case local == "":
				drifted, removed = append(drifted, field), append(removed, field)
			default:
				drifted = append(drifted, field)
			}
		}
		if len(drifted) == 0 {
			return nil
		}

		advice := s.adviseOnUpload(drifted, removed, alsoChanged, env)
		var findings []rule.Finding
		for _, field := range drifted {
			local, stored := withoutCommonItems(s.FileSettings[field], s.StoredSettings[field])
			findings = append(findings, rule.Finding{
				Level: rule.Warn, Field: field, Value: local,
				Message: fmt.Sprintf("The file has %s where the stored configuration has %s. %s", local, stored, advice),
			})
		}
		return findings
	},
}

func (s *Snapshot) adviseOnUpload(drifted, removed, alsoChanged []string, env rule.Env) string {
	advice := "kubeadm upgrade applies only the stored one, but kubespray from 2.27.1 uploads the file, so there make any change in the inventory. "
	if len(removed) > 0 {
		advice += "An upload would remove " + text.List(removed) + ". "
	}
	if len(alsoChanged) > 0 {
		advice += "An upload of this node's file would also change " + text.List(alsoChanged) + ". "
	}
	if s.FileConfig == nil {
		return advice + "Change whichever of the two is wrong."
	}
	if objections := kubeadm.Objections(s.Config, s.FileConfig, env); len(objections) > 0 {
		return advice + "Do not upload it as it is: " + text.List(objections) + " would object. Change whichever of the two is wrong."
	}
	// The rules above cannot tell what is this node's own, because a node does not see the other Nodes.
	for _, field := range slices.Concat(drifted, alsoChanged) {
		isForAllNodes := strings.HasSuffix(field, "SANs") || strings.HasSuffix(strings.ToLower(field), "endpoints")
		if !isForAllNodes && s.fitsOnlySelf(s.FileSettings[field]) {
			return advice + "Do not upload it as it is: " + text.Show(field) + " fits only this node. Change whichever of the two is wrong."
		}
	}
	return advice + "To apply the file, run: kubeadm init phase upload-config kubeadm --config " + ConfigFilePath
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

package host

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var configFileDrift = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "config-file-drift",
		Levels:  []rule.Level{rule.Warn},
		Summary: node.ConfigFilePath + " differs from the stored configuration, or cannot be read.",
		Doc: `From 1.30 kubeadm upgrade takes no configuration file, so by itself a change to this one never reaches the cluster.
kubespray from 2.27.1 is the other way round: it writes this file from the inventory and uploads it at each upgrade. There the
file wins, an edit of the ConfigMap is lost, and the inventory is the place for a change.

kubeadm's defaults, the order of lists, an endpoint without its port, this node's own pair, name and address, skipped add-ons
and kubernetesVersion are no drift. One finding lists the differences. It says what an upload would remove, and offers the command only if no rule
would object to the result. Afterwards, kubeadm upgrade node phase control-plane rewrites a node's manifests.`,
	},
	State: func(s *Node, _ rule.Env) []rule.Finding {
		if s.FileError != nil {
			return []rule.Finding{{
				Level: rule.Warn, Field: path.Base(node.ConfigFilePath),
				Problem: "It cannot be read, so it was not compared with the stored configuration.", Advice: "Correct it, or move it away if nothing uses it.",
			}}
		}
		if s.FileSettings == nil {
			return nil
		}
		var drifted, alsoChanged, removed []string
		for _, field := range sets.List(sets.KeySet(s.FileSettings).Union(sets.KeySet(s.StoredSettings))) {
			switch local, stored := strings.Join(s.FileSettings[field], ","), strings.Join(s.StoredSettings[field], ","); {
			case local == stored, field == "controlPlaneEndpoint" && kubeadmconfig.SameEndpoint(local, stored):
			case field == "kubernetesVersion", isSkippedAddon(field, local), s.differsOnlyByNode(local, stored), s.differsOnlyInSelf(local, stored):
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

		finding := rule.Finding{Level: rule.Warn, Field: path.Base(node.ConfigFilePath), Value: strings.Join(drifted, ","), Problem: s.describeDrift(drifted, removed, alsoChanged)}
		if len(drifted) == 1 {
			finding.Field = drifted[0]
		}
		return []rule.Finding{s.adviseOnUpload(finding, slices.Concat(drifted, alsoChanged))}
	},
}

func (s *Node) describeDrift(drifted, removed, alsoChanged []string) string {
	var problem string
	if fields := wholeVolumes(drifted); len(drifted) == 1 {
		local, stored := withoutCommonItems(s.FileSettings[drifted[0]], s.StoredSettings[drifted[0]])
		problem = fmt.Sprintf("The file has %s where the stored configuration has %s.", local, stored)
	} else {
		problem = "The file differs from the stored configuration in " + text.List(fields) + "."
	}
	if len(removed) > 0 {
		problem += " An upload would remove " + text.List(wholeVolumes(removed)) + "."
	}
	if len(alsoChanged) > 0 {
		problem += " An upload of this node's file would also change " + text.List(alsoChanged) + "."
	}
	return problem
}

// wholeVolumes names a volume once, and not each of its paths and options.
func wholeVolumes(fields []string) []string {
	var names []string
	for _, field := range fields {
		if strings.Contains(field, ".extraVolumes.") {
			field = field[:strings.LastIndex(field, ".")]
		}
		names = append(names, field)
	}
	return slices.Compact(names)
}

func (s *Node) adviseOnUpload(finding rule.Finding, changed []string) rule.Finding {
	const inKubespray = "With kubespray from 2.27.1, make the change in the inventory, because each upgrade writes and uploads this file."
	finding.Advice = "Change whichever of the two is wrong. " + inKubespray
	if s.FileConfig == nil {
		return finding
	}
	// The gate cannot tell what fits only this node where it does not see the other Nodes.
	for _, field := range changed {
		isForAllNodes := strings.HasSuffix(field, "SANs") || strings.HasSuffix(strings.ToLower(field), "endpoints")
		if !isForAllNodes && s.fitsOnlySelf(strings.Join(s.FileSettings[field], ",")) {
			finding.Advice = "Do not upload it as it is: " + text.Show(field) + " fits only this node. " + finding.Advice
			return finding
		}
	}

	// kubeadm stores only what it understood, and adds the port.
	uploaded := *s.FileConfig
	uploaded.Ignored = nil
	if kubeadmconfig.SameEndpoint(uploaded.ControlPlaneEndpoint, s.Config.ControlPlaneEndpoint) {
		uploaded.ControlPlaneEndpoint = s.Config.ControlPlaneEndpoint
	}
	finding.Proposal = rule.Propose(rule.Candidate{
		Config: &uploaded, WholeFile: true, Action: "upload it as it is",
		Advice:   inKubespray + " Otherwise, if the file is right, upload it.",
		Commands: "kubeadm init phase upload-config kubeadm --config " + node.ConfigFilePath,
	})
	return finding
}

// isSkippedAddon is true for what kubeadm init --skip-phases records in the stored configuration only.
func isSkippedAddon(field, local string) bool {
	return local == "" && (field == "dns.disabled" || field == "proxy.disabled")
}

// withoutCommonItems shows only what differs between two lists, which may be long.
func withoutCommonItems(a, b []string) (string, string) {
	itemsA, itemsB := itemsOf(a...), itemsOf(b...)
	show := func(items sets.Set[string]) string {
		if items.Len() == 0 {
			return "nothing"
		}
		return text.List(sets.List(items))
	}
	if itemsA.Equal(itemsB) {
		return text.List(a), text.List(b)
	}
	return show(itemsA.Difference(itemsB)), show(itemsB.Difference(itemsA))
}

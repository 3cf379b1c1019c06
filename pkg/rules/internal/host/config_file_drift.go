package host

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var configFileDrift = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "config-file-drift",
		Levels:  []rule.Level{rule.Warn},
		Summary: node.ConfigFilePath + " differs from the stored configuration or cannot be read, or admin.conf has another endpoint.",
		Doc: `kubeadm upgrade does not read this file, so on plain kubeadm a change to it never reaches the cluster. kubespray from
2.27.1 is the other way round: it writes the file from the inventory and uploads it at each upgrade, which undoes any
edit of the ConfigMap. There, make each change in the inventory. Defaults, the order of lists, kubernetesVersion, and
this node's own key pair, name and address are no drift.

Do not upload the file unread. It replaces the whole stored configuration, and may hold one node's address or the
next release.

- Upgrading Kubernetes in Kubespray: https://github.com/kubernetes-sigs/kubespray/blob/master/docs/operations/upgrades.md`,
		Needs: []facts.Evidence{facts.NodeFiles},
	},
	State: func(s *Node, _ rule.Env) []rule.Finding { return append(s.fileDrift(), s.oldEndpoint()...) },
}

func (s *Node) fileDrift() []rule.Finding {
	if s.FileError != nil {
		return []rule.Finding{{
			Level: rule.Warn, Field: path.Base(node.ConfigFilePath),
			Problem: "It cannot be read, so it was not compared with the stored configuration.", Plans: remedy.FirstOf(remedy.NoUploadOfTheFile),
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
	finding.Plans = remedy.FirstOf(remedy.NoUploadOfTheFile)
	for _, field := range slices.Concat(drifted, alsoChanged) {
		isForAllNodes := strings.HasSuffix(field, "SANs") || strings.HasSuffix(strings.ToLower(field), "endpoints")
		if !isForAllNodes && s.fitsOnlySelf(strings.Join(s.FileSettings[field], ",")) {
			finding.Problem = finding.Problem + " Its " + text.Show(field) + " fits only this node."
			break
		}
	}
	return []rule.Finding{finding}
}

func (s *Node) describeDrift(drifted, removed, alsoChanged []string) string {
	var problem string
	if fields := wholeVolumes(drifted); len(drifted) == 1 {
		local, stored := withoutCommonItems(drifted[0], s.FileSettings[drifted[0]], s.StoredSettings[drifted[0]])
		problem = fmt.Sprintf(node.ConfigFilePath+" has %s where the stored configuration has %s.", local, stored)
	} else {
		problem = node.ConfigFilePath + " differs from the stored configuration in " + text.List(fields) + "."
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

// isSkippedAddon is true for what kubeadm init --skip-phases records in the stored configuration only.
func isSkippedAddon(field, local string) bool {
	return local == "" && (field == "dns.disabled" || field == "proxy.disabled")
}

// withoutCommonItems shows only what differs between two lists, which may be long.
func withoutCommonItems(field string, a, b []string) (string, string) {
	itemsA, itemsB := itemsOf(a...), itemsOf(b...)
	show := func(items sets.Set[string]) string {
		if items.Len() == 0 {
			return "nothing"
		}
		return text.At(field, sets.List(items)...)
	}
	// A comma may stand inside a secret.
	if itemsA.Equal(itemsB) || text.IsSecret(field, strings.Join(slices.Concat(a, b), ",")) && a != nil && b != nil {
		return text.At(field, a...), text.At(field, b...)
	}
	return show(itemsA.Difference(itemsB)), show(itemsB.Difference(itemsA))
}

// oldEndpoint passes over this node's own address, which some installers put there.
func (s *Node) oldEndpoint() []rule.Finding {
	server, endpoint := s.Kubeconfigs[node.AdminKubeconfig].Server, hostname.Of(s.Config.ControlPlaneEndpoint)
	if host := hostname.Of(server); server == "" || endpoint == "" || hostname.Canonical(host) == hostname.Canonical(endpoint) || hostname.IsLocal(host) || s.isSelf(host) {
		return nil
	}
	return []rule.Finding{{
		Level: rule.Warn, Field: path.Base(node.AdminKubeconfig), Value: server,
		Problem: fmt.Sprintf("It names %s, but controlPlaneEndpoint is %s. kubeadm uses this file, and depends on that address staying reachable.", text.Show(server), text.Show(s.Config.ControlPlaneEndpoint)),
	}}
}

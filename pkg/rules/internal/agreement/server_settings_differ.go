package agreement

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var serverSettingsDiffer = rule.Rule[*Cluster]{
	Info: rule.Info{
		ID:      "server-settings-differ",
		Levels:  []rule.Level{rule.Warn},
		Summary: "k3s or RKE2 servers differ in a setting that must match, or one kubeadm server's certificate has a SAN that the others lack.",
		Doc: `k3s compares such settings only when a server joins embedded etcd, so a later edit, or a server on an SQL datastore,
goes unnoticed. The value with which the cluster was set up is the right one. The rule reads what each server shows:

    kubectl get node NODE -o jsonpath='{.metadata.annotations}'

Before a server joins, certlatch check FILE --cluster NODES compares its file with them.
Do not turn encryption off on any server. With --to, a key rotation that has not finished is a denial. For a SAN that only
one kubeadm server has, see node-cert-lacks-name.

- k3s, Critical Configuration Values: https://docs.k3s.io/cli/server#critical-configuration-values
- k3s, Encryption Key Rotation: https://docs.k3s.io/cli/secrets-encrypt#encryption-key-rotation
- RKE2, Critical Configuration Values: https://docs.rke2.io/reference/server_config#critical-configuration-values
- RKE2, Encryption Key Rotation: https://docs.rke2.io/security/secrets_encryption#encryption-key-rotation`,
		Needs: []facts.Evidence{facts.Nodes, facts.ServerArgs, facts.ServerAnswers}, Alert: rule.OnDisagreement,
	},
	State: func(c *Cluster, env rule.Env) []rule.Finding {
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
		return slices.Concat(findings, encryptionStateDiffers(servers), nameOnOneServer(c, env))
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
	var notes []remedy.Step
	if strings.HasPrefix(flag, "secrets-encryption") {
		notes = append(notes, remedy.KeepK3sEncryption)
	}
	return warning("--"+flag, oddOnes(groups), fmt.Sprintf("It is %s. What the cluster does then depends on which server is asked.", strings.Join(values, ", but ")), notes...)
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
	var rotating, stages []string
	for _, server := range servers {
		stage, _, _ := strings.Cut(server.EncryptionState, "-")
		if stage != "start" && stage != "reencrypt_finished" {
			rotating, stages = append(rotating, server.Name), append(stages, stage)
		}
	}
	if rotating != nil {
		finding := warning("encryption-config-hash", rotating, fmt.Sprintf("A rotation of the encryption key is at the stage %s on %s. "+
			"An upgrade before it has finished can leave Secrets unreadable.", text.List(slices.Compact(stages)), text.List(rotating)), remedy.KeepK3sEncryption)
		finding.OnlyBeforeUpgrade, finding.Consequence = true, rule.LosesData
		return []rule.Finding{finding}
	}
	groups := groupBy(servers, func(node facts.Server) string {
		_, hash, _ := strings.Cut(node.EncryptionState, "-")
		return hash
	})
	if len(groups) < 2 {
		return nil
	}
	return []rule.Finding{warning("encryption-config-hash", oddOnes(groups),
		fmt.Sprintf("The encryption configuration on %s is not the one on %s, so one side may not be able to read the other's Secrets.",
			text.List(namesOf(slices.Concat(groups[1:]...))), text.List(namesOf(groups[0]))), remedy.KeepK3sEncryption)}
}

// nameOnOneServer finds what was added to one certificate by hand. Where several have names of their own, that is by design.
func nameOnOneServer(c *Cluster, env rule.Env) []rule.Finding {
	known := where(env.Facts.ControlPlane(), func(server facts.Server) bool { return server.Names(env.Now) != nil })
	if !c.isReadable() || len(known) < 2 {
		return nil
	}
	holders, own := map[string][]string{}, map[string][]string{}
	for _, server := range known {
		expected := append([]string{hostname.Of(c.Config.ControlPlaneEndpoint), hostname.Of(server.Pods[kubeadmconfig.APIServer].Address)}, c.Config.CertSANs...)
		for _, name := range server.Names(env.Now) {
			if env.Facts.NodeAt(name) == "" && !hostname.IsLocal(name) && !hostname.Covers(expected, name) {
				holders[name] = append(holders[name], server.Name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(holders)) {
		if len(holders[name]) == 1 {
			own[holders[name][0]] = append(own[holders[name][0]], name)
		}
	}
	if len(own) != 1 {
		return nil
	}
	node := slices.Collect(maps.Keys(own))
	return []rule.Finding{warning("apiserver.crt", node,
		fmt.Sprintf("Only the one on %s has the SAN %s, so a client that uses that name fails on the other servers.", text.List(node), text.List(own[node[0]])))}
}

func settingsNotShown(known facts.Facts) []rule.NotChecked {
	hidden := namesOf(slices.DeleteFunc(slices.Clone(known.Servers()), func(node facts.Server) bool { return node.HasArgs || !node.IsK3sOrRKE2() }))
	if len(hidden) == 0 || len(known.Servers()) < 2 {
		return nil
	}
	return []rule.NotChecked{{
		Subject:    strings.Join(hidden, ", "),
		Reason:     "The settings of " + text.List(hidden) + " were not compared, because the annotation node-args is missing or unreadable.",
		IsInAnswer: true,
	}}
}

package host

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var kubeletSettings = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "kubelet-settings",
		Levels:  []rule.Level{rule.Warn},
		Summary: "With --to: the new kubelet would exit on one of this node's flags or on cgroup v1, or would lose a setting.",
		Doc: `kubeadm upgrade keeps the kubelet's flags, and writes /var/lib/kubelet/config.yaml again from the ConfigMap
kubelet-config. It reports success either way. A flag that the new kubelet refuses is a denial, and so is cgroup v1
from 1.35, unless failCgroupV1 is false. So is a missing config.yaml. A setting that only this node has is a warning. To see the flags:

    grep -s -e -- /var/lib/kubelet/kubeadm-flags.env /etc/default/kubelet /etc/sysconfig/kubelet

Workers have the same files, and certlatch does not see those.

- Persisting kubelet reconfiguration: https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-reconfigure/#persisting-kubelet-reconfiguration
- Migrating to cgroup v2: https://kubernetes.io/docs/concepts/architecture/cgroups/#migrating-cgroupv2`,
		Needs: []facts.Evidence{facts.KubeletFiles, facts.KubeletSettings, facts.ReleaseTable}, OutlastsEdits: true,
	},
	State: func(s *Node, _ rule.Env) []rule.Finding {
		if s.Kubelet == nil || s.UpgradeTo == 0 {
			return nil
		}
		findings := slices.Concat(s.refusedKubeletFlags(), s.oldCgroups(), s.missingKubeletConfig(), s.lostKubeletSettings())
		for i := range findings {
			findings[i].Level, findings[i].OnlyBeforeUpgrade = rule.Warn, true
		}
		return findings
	},
}

// kubeadmTakesOut has the flags that an upgrade removes from kubeadm's own file, before the kubelet that refuses them starts.
var kubeadmTakesOut = []string{"container-runtime", "pod-infra-container-image"}

func (s *Node) refusedKubeletFlags() (findings []rule.Finding) {
	upgraded := s.Config.UpgradedTo(s.UpgradeTo)
	for _, file := range slices.Sorted(maps.Keys(s.Kubelet.Flags)) {
		for _, refused := range kubeadm.RefusedArguments(upgraded, kubeadmconfig.Kubelet, s.Kubelet.Flags[file]) {
			_, flag, _ := strings.Cut(refused.Field, " ")
			finding := rule.Finding{Field: text.Show(file) + " " + flag, Value: refused.Value, Problem: refused.Problem}
			switch {
			case file == node.KubeadmFlagsFile && slices.Contains(kubeadmTakesOut, refused.Value):
				continue
			case file == node.KubesprayFlagsFile:
				finding.Problem += " kubespray writes this file again, so that matters only if the inventory sets it."
			default:
				finding.Consequence = rule.StopsUpgrade
				finding.Problem += " kubeadm upgrade leaves this flag in place, and reports success."
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

func (s *Node) oldCgroups() []rule.Finding {
	stored := s.Facts.Running().Kubeadm.Kubelet
	mayAllow := stored.Digests == nil || stored.AllowsCgroupV1 || s.Patches.Sets(facts.KubeletPatch, "failCgroupV1")
	if !s.Kubelet.UsesCgroupV1 || s.UpgradeTo < releases.CgroupV1Fails || mayAllow {
		return nil
	}
	return []rule.Finding{{
		Field: "cgroup v1", Consequence: rule.StopsUpgrade,
		Problem: fmt.Sprintf("The kubelet of 1.%d would not start: it needs cgroup v2, unless the ConfigMap kubelet-config has failCgroupV1: false.", s.UpgradeTo),
	}}
}

func (s *Node) missingKubeletConfig() []rule.Finding {
	if !s.Kubelet.LacksConfig {
		return nil
	}
	return []rule.Finding{{
		Field: node.KubeletConfigFile, Consequence: rule.StopsUpgrade,
		Problem: "It is missing. kubeadm upgrade would fail to back it up, after it has replaced the static pods.",
	}}
}

// kubeadm works these out on each node.
var perNodeKubeletKeys = []string{"containerRuntimeEndpoint", "resolvConf"}

func (s *Node) lostKubeletSettings() []rule.Finding {
	stored := s.Facts.Running().Kubeadm.Kubelet.Digests
	if stored == nil {
		return nil
	}
	var lost []string
	for _, key := range slices.Sorted(maps.Keys(s.Kubelet.Settings)) {
		if s.Kubelet.Settings[key] != stored[key] && !slices.Contains(perNodeKubeletKeys, key) && !s.Patches.Sets(facts.KubeletPatch, key) {
			lost = append(lost, key)
		}
	}
	if len(lost) == 0 {
		return nil
	}
	return []rule.Finding{{
		Field: node.KubeletConfigFile, Value: strings.Join(lost, ","), Consequence: rule.LosesSetting,
		Problem: "It differs from the ConfigMap kubelet-config in " + text.List(lost) + ". The upgrade overwrites that" + s.unlessPatched() + ".",
	}}
}

package kubeadm

import (
	"fmt"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var versionSkew = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "version-skew",
		Levels:  []rule.Level{rule.Warn},
		Summary: "kubernetesVersion is lowered, or is a minor behind every control-plane node.",
		Doc: `A node that joins runs the stored version, and kubeadm refuses one that is two minors behind its own. The usual cause
is an old copy of the ConfigMap that was applied again. kubernetesVersion should be what the control plane's pods run.`,
		Needs: []facts.Evidence{facts.Nodes, facts.Pods},
	},
	State: state(func(config *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		configured, ok := kubeadmconfig.Minor(config.StoredVersion())
		if !ok || len(env.Facts.ControlPlane()) == 0 {
			return nil
		}
		lowest := ^uint(0)
		for _, node := range env.Facts.ControlPlane() {
			minor, _ := kubeadmconfig.Minor(node.RunningVersion())
			kubelets, _ := kubeadmconfig.Minor(node.Version)
			lowest = min(lowest, minor, kubelets)
		}
		if lowest <= configured {
			return nil
		}
		consequence := "a node that joins would run the older version"
		if lowest-configured > 1 {
			consequence = "their kubeadm would refuse to join or upgrade"
		}
		findings := skew(config, fmt.Sprintf("%s is behind every control-plane node (1.%d or newer), so %s.",
			text.Show(config.StoredVersion()), lowest, consequence), remedy.SetField(config, "kubernetesVersion", env.Facts.OldestVersion()))
		if lowest-configured > 1 && !env.Facts.CouldNotRead(facts.Pods) {
			findings[0].Consequence = rule.StopsUpgrade | rule.StopsJoin
		}
		return findings
	}),
	Change: change(func(stored, proposed *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		if stored.KubernetesVersion == proposed.KubernetesVersion {
			return nil
		}
		was, now := kubeadmconfig.Release(stored.KubernetesVersion), kubeadmconfig.Release(proposed.KubernetesVersion)
		if was == nil || now == nil || !now.LessThan(was) {
			return nil
		}
		runsIt := func(pod facts.Pod) bool { return now.EqualTo(kubeadmconfig.Release(pod.Version())) }
		if allRun(kubeadmconfig.APIServer, env.Facts, runsIt) {
			return nil
		}
		return skew(proposed, fmt.Sprintf("It is lowered from %s to %s, which a node that joins would then run.",
			text.Show(stored.KubernetesVersion), text.Show(proposed.KubernetesVersion)), remedy.Keep{What: "the version that the control plane runs"})
	}),
}

func skew(config *kubeadmconfig.Config, fault string, steps ...remedy.Step) []rule.Finding {
	return []rule.Finding{{
		Level: rule.Warn, Field: "kubernetesVersion", Value: config.StoredVersion(),
		Problem: fault, Plans: remedy.FirstOf(steps...),
	}}
}

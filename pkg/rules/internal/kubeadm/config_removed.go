package kubeadm

import (
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var configRemoved = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "config-removed",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "The ConfigMap is deleted, by name or by collection, is made immutable, or is missing from a kubeadm cluster.",
		Doc: `Without this ConfigMap no node can join or upgrade. If it is immutable, kubeadm upgrade fails after it has
replaced the static pods. To confirm either:

    kubectl -n kube-system get configmap kubeadm-config -o yaml

An immutable one cannot be edited, so its deletion only warns. Save that output first, and create it again
without immutable. A missing one comes from a backup, or from a file that matches the running manifests. Do not
use the file from kubeadm init unchecked: it may name an older release. Judge it with certlatch preflight --config.

- kubeadm init phase upload-config: https://kubernetes.io/docs/reference/setup-tools/kubeadm/kubeadm-init-phase/#cmd-phase-upload-config`,
		Needs: []facts.Evidence{facts.Nodes, facts.Pods}, BindsKubeadm: true,
	},
	// The message avoids the API server's own words for this state, which kubespray takes for success.
	State: func(object *ConfigMap, _ rule.Env) []rule.Finding {
		if !object.immutable {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: "immutable", Value: "true", Consequence: rule.StopsUpgrade,
			Problem: "kubeadm rewrites this ConfigMap at the end of every upgrade, so the next upgrade would fail.",
			Plans:   remedy.FirstOf(remedy.ConfigLost),
		}}
	},
	Delete: func(stored *ConfigMap, _ rule.Env) []rule.Finding {
		if stored.immutable {
			return []rule.Finding{{
				Level: rule.Warn, Field: "metadata.uid", Value: stored.uid,
				Problem: "No node can join or upgrade until this ConfigMap exists again.",
				Plans:   remedy.FirstOf(remedy.Keep{What: "its data, and create it again without immutable"}),
			}}
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: "metadata.uid", Value: stored.uid,
			Problem: "Without this ConfigMap no node can join or upgrade.",
			Plans:   remedy.FirstOf(remedy.Keep{What: "it, and edit it instead"}),
		}}
	},
	Absent: func(env rule.Env) []rule.Finding {
		if !env.Facts.MadeByKubeadm() {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: "metadata.name", Value: "missing", Consequence: rule.StopsUpgrade | rule.StopsJoin,
			Problem: "This looks like a kubeadm cluster, but it has no such ConfigMap, so no node can join or upgrade.",
			Plans:   remedy.FirstOf(remedy.ConfigLost),
		}}
	},
}

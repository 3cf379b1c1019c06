package kubeadm

import (
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var configRemoved = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "config-removed",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "The ConfigMap is deleted, by name or by collection, is made immutable, or is missing from a kubeadm cluster.",
		Doc: `Without it no node can join or upgrade. Once it is immutable, kubeadm upgrade fails at its last step,
after the static pods were replaced, and the only way back is to delete it and create it again.

To delete it on purpose, first set the annotation that the denial prints. It holds for that one object.`,
		BindsKubeadm: true,
	},
	// kubespray takes an error with the API server's own words for this state as success, so these differ.
	State: func(object *ConfigMap, _ rule.Env) []rule.Finding {
		if !object.immutable {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: "immutable", Value: "true",
			Problem: "kubeadm must rewrite this ConfigMap at the end of every upgrade, and could not.",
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
			Problem: "Without this ConfigMap no node can join or upgrade.", Plans: remedy.FirstOf(remedy.Keep{What: "it, and edit it instead"}),
		}}
	},
	Absent: func(env rule.Env) []rule.Finding {
		if !env.Facts.MadeByKubeadm() {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: "metadata.name", Value: "missing",
			Problem: "This looks like a kubeadm cluster, but it has no such ConfigMap, so no node can join or upgrade.",
			Plans:   remedy.FirstOf(remedy.ConfigLost),
		}}
	},
}

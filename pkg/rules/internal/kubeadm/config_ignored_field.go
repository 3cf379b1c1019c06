package kubeadm

import (
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var configIgnoredField = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "config-ignored-field",
		Levels:  []rule.Level{rule.Warn},
		Summary: "kubeadm will ignore part of the text.",
		Doc: `kubeadm passes over a key in the wrong case, an unknown key, one that comes with a later release, all but the last
of a repeated key, every document after the first, and etcd.local beside etcd.external. The edit is stored and has no effect.`,
	},
	State: state(func(config *kubeadmconfig.Config, _ rule.Env) []rule.Finding {
		return problems(rule.Finding{Level: rule.Warn, OnKey: true}, config.Ignored)
	}),
}

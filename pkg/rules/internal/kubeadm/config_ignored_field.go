package kubeadm

import (
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var configIgnoredField = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "config-ignored-field",
		Levels:  []rule.Level{rule.Warn},
		Summary: "kubeadm will ignore part of the configuration.",
		Doc: `kubeadm ignores an unknown key, a key in the wrong case, all but the last of a repeated key, every document
after the first, and etcd.local beside etcd.external. Read what is stored:

    kubectl -n kube-system get configmap kubeadm-config -o yaml

Do not correct the key before you have checked its value, which then takes effect.

- Updating the ClusterConfiguration: https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-reconfigure/#updating-the-clusterconfiguration`,
	},
	State: state(func(config *kubeadmconfig.Config, _ rule.Env) []rule.Finding {
		return problems(rule.Finding{Level: rule.Warn, OnKey: true}, config.Ignored)
	}),
}

package kubeadm

import (
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var configInvalidValue = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "config-invalid-value",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "A value is one that kubeadm init would refuse.",
		Doc: `kubeadm validates a configuration file, but not what it reads back from the ConfigMap, so a typo made here goes
straight into the next manifest or certificate. The rule covers the subnets and their sizes, dnsDomain, the SANs, the
directories, the image repositories, encryptionAlgorithm, arguments without a name, and external etcd's URLs and paths.

Two things that kubeadm init refuses are let through, because other tools store them. A SAN that is a cloud-init placeholder,
as Cluster API leaves it, only warns. Endpoints without a scheme pass where no TLS file is set, as Kamaji writes them.

It also denies arguments on which the API server exits: authentication-config with an oidc- argument, authorization-config with
authorization-mode or an authorization-webhook- argument, and service-account-signing-endpoint unless both key files are set to "".`,
		RestsOn: func(field string, _ *kubeadmconfig.Config) []kubeadmconfig.Setting {
			return kubeadmconfig.ClashesWith(field)
		},
	},
	State: state(func(config *kubeadmconfig.Config, _ rule.Env) []rule.Finding {
		return slices.Concat(
			problems(rule.Finding{Level: rule.Deny, Problem: "kubeadm init would refuse this, but an upgrade or a join uses it unchecked. "}, config.InvalidValues()),
			problems(rule.Finding{Level: rule.Deny, Problem: "kube-apiserver would not start: "}, config.ClashingArguments()),
			problems(rule.Finding{Level: rule.Warn, OnPlaceholder: true}, config.PlaceholderSANs()))
	}),
}

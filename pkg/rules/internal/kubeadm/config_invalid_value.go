package kubeadm

import (
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var configInvalidValue = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "config-invalid-value",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "A value is one that kubeadm init would refuse, or with which a component would not start or become ready.",
		Doc: `kubeadm validates a configuration file, but not what it reads back from the ConfigMap, so a typo made here goes straight
into the next manifest or certificate. The rule covers subnets, dnsDomain, SANs, directories, image repositories,
encryptionAlgorithm, extraVolumes, external etcd's URLs and paths, and arguments that the API server refuses together, such as
authentication-config with an oidc- argument. In a k3s or RKE2 file it covers tls-san. Cluster API's placeholder
in a SAN only warns.

It also warns about anonymous-auth=false, and about a secure-port that the probes do not use. kubeadm's probes then fail,
although the upgrade reports success. With --to that is a denial, unless the probes that run now would pass.

- Anonymous Authenticator Configuration: https://kubernetes.io/docs/reference/access-authn-authz/authentication/#anonymous-authenticator-configuration`,
		Needs: []facts.Evidence{facts.Nodes, facts.Pods},
		RestsOn: func(field string, _ *kubeadmconfig.Config) []kubeadmconfig.Setting {
			return kubeadmconfig.ClashesWith(field)
		},
	},
	State: state(func(config *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		return slices.Concat(
			problems(rule.Finding{Level: rule.Deny, Problem: "kubeadm init would refuse this, but an upgrade or a join uses it unchecked. "}, config.InvalidValues()),
			problems(rule.Finding{Level: rule.Deny, Problem: "kube-apiserver would not start: "}, config.ClashingArguments()),
			problems(rule.Finding{Level: rule.Deny, Problem: "The kubelet would refuse this component's pod: "}, config.InvalidVolumes()),
			problems(rule.Finding{Level: rule.Warn, OnPlaceholder: true}, config.PlaceholderSANs()),
			failingProbes(config, env))
	}),
}

package kubeadm

import (
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var configUnreadable = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "config-unreadable",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "kubeadm of the configured version could not decode the ClusterConfiguration.",
		Doc: `Every join and upgrade starts by reading this text, and the API server does not validate it. Typical causes are
invalid YAML, an unquoted number, arguments in the form of another API version, and a version without its patch
number. The rule warns of an API version that the next release cannot read or that certlatch does not know, and
of a text over 128 KiB. Read what is stored:

    kubectl -n kube-system get configmap kubeadm-config -o yaml

Do not renew certificates meanwhile: kubeadm would use its defaults.

- Updating the ClusterConfiguration: https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-reconfigure/#updating-the-clusterconfiguration`,
	},
	State: func(object *ConfigMap, _ rule.Env) []rule.Finding {
		const consequence = "kubeadm could not read this, so every join and upgrade would fail. "
		return slices.Concat(
			problems(rule.Finding{Level: rule.Deny, Problem: consequence}, object.config.Fatal),
			problems(rule.Finding{Level: rule.Warn}, object.config.Unchecked),
			problems(rule.Finding{Level: rule.Warn}, object.config.UnreadableInNext()))
	},
}

// problems returns a copy of the model for each problem, with the problem's detail after the model's own sentence.
func problems(model rule.Finding, list []kubeadmconfig.Problem) []rule.Finding {
	findings := make([]rule.Finding, 0, len(list))
	for _, problem := range list {
		f := model
		f.Field, f.Value, f.FormerValue, f.Line = problem.Field, problem.Value, problem.FormerValue, problem.Line
		f.Problem, f.Plans = model.Problem+problem.Detail, remedy.FirstOf(remedy.Respell(problem))
		findings = append(findings, f)
	}
	return findings
}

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
		Doc: `Every join, upgrade and certificate renewal starts by reading this text, and the API server does not
validate it. Typical causes are a YAML slip, an unquoted number or boolean, arguments in the form of another
API version, a scheme in controlPlaneEndpoint, and a version without its patch number.

An API version that the next release cannot read warns, such as v1beta3 on 1.36. So does one that is newer than
certlatch knows, and the other rules then read the fields that they know.
A text over 128 KiB warns and is not read.`,
	},
	State: func(object *ConfigMap, _ rule.Env) []rule.Finding {
		return slices.Concat(
			problems(rule.Finding{Level: rule.Deny, Problem: "kubeadm could not read this, so every join and upgrade would fail. "}, object.config.Fatal),
			problems(rule.Finding{Level: rule.Warn}, object.config.Unchecked),
			problems(rule.Finding{Level: rule.Warn}, object.config.UnreadableInNext()))
	},
}

// problems makes a finding like the model for each. The model's Problem opens the finding's.
func problems(model rule.Finding, list []kubeadmconfig.Problem) []rule.Finding {
	var findings []rule.Finding
	for _, problem := range list {
		f := model
		f.Field, f.Value, f.FormerValue, f.Line = problem.Field, problem.Value, problem.FormerValue, problem.Line
		f.Problem, f.Plans = model.Problem+problem.Detail, remedy.FirstOf(remedy.Respell(problem))
		findings = append(findings, f)
	}
	return findings
}

package kubeadm

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// quietOnRepairs wraps a rule that warns when a value changes. It drops the warning where scan has a finding
// on the stored value and none on the new one, because that change is the repair.
func quietOnRepairs(r rule.Rule[*ConfigMap]) rule.Rule[*ConfigMap] {
	check := r.Change
	r.Change = func(stored, proposed *ConfigMap, env rule.Env) []rule.Finding {
		findings := check(stored, proposed, env)
		if !slices.ContainsFunc(findings, mayBeAboutARepair) {
			return findings
		}
		repaired := faultyFields(stored, env)
		if repaired.Len() > 0 {
			repaired = repaired.Difference(faultyFields(proposed, env))
		}
		return slices.DeleteFunc(findings, func(f rule.Finding) bool { return mayBeAboutARepair(f) && repaired.Has(f.Field) })
	}
	return r
}

// One bad SAN is no reason to drop the others, so api-endpoint-changed judges each by itself.
func mayBeAboutARepair(finding rule.Finding) bool {
	return finding.Level == rule.Warn && finding.Field != certSANsField
}

// faultyFields returns the fields whose value kubeadm or a node could not use.
func faultyFields(object *ConfigMap, env rule.Env) sets.Set[string] {
	env.Inspecting = true
	faulty := sets.New[string]()
	for _, r := range []rule.Rule[*ConfigMap]{
		configUnreadable, configInvalidValue, etcdCertNodeSpecific, etcdFileUnavailable, etcdCertKeyMismatch, fileNotMounted,
	} {
		for _, finding := range r.State(object, env) {
			faulty.Insert(finding.Field)
		}
	}
	return faulty
}

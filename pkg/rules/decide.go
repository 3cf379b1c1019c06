package rules

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// decide applies the policy to one rule's findings. New denials come first, then stored ones, warnings and remarks.
func (e *evaluation) decide(found ruleFindings) Results {
	stored := sets.New[findingKey]()
	for _, finding := range found.alreadyStored {
		stored.Insert(keyOf(finding))
	}

	var denials, storedDenials, warnings, remarks []rule.Finding
	for _, finding := range withoutRepeats(found.findings) {
		finding.Level = cmp.Or(e.policy.Rules[found.ID], finding.Level)
		switch action := e.actionFor(found.ID, finding); {
		case action == Allow && e.env.UpgradeTo == 0:
		case action == Allow:
			remarks = append(remarks, finding)
		case action == Warn:
			warnings = append(warnings, finding)
		case stored.Has(keyOf(finding)):
			storedDenials = append(storedDenials, finding)
		default:
			denials = append(denials, finding)
		}
	}

	results := make(Results, 0, len(denials)+len(storedDenials)+len(warnings)+len(remarks))
	add := func(findings []rule.Finding, result Result) {
		for _, finding := range findings {
			result.Finding, result.Rule, result.Object, result.RestsOn = finding, found.ID, e.object, nil
			result.info, result.editCheck = found.Info, e.editCheck
			if found.RestsOn != nil && e.object.Kind == KindConfigMap {
				for _, setting := range found.RestsOn(finding.Field, nil) {
					result.RestsOn = append(result.RestsOn, setting.Field)
				}
			}
			results = append(results, result)
		}
	}
	if len(denials) > 0 {
		// Stored faults count too, so that the override still fits when all of them are stored.
		add(denials, e.decideDenial(found, slices.Concat(denials, storedDenials)))
	}
	add(storedDenials, Result{Action: Warn, Waiver: AlreadyStored})
	add(warnings, Result{Action: Warn})
	add(remarks, Result{Action: Allow})
	return results
}

// waiveFaultsOf lets through the denials that an earlier object drew too.
func (results Results) waiveFaultsOf(earlier Results) {
	for i, r := range results {
		if r.Level == rule.Deny && slices.ContainsFunc(earlier, func(other Result) bool { return other.Rule == r.Rule && keyOf(other.Finding) == keyOf(r.Finding) }) {
			results[i].Action, results[i].Waiver, results[i].Override = Warn, AlreadyStored, ""
		}
	}
}

// decideDenial looks for a reason to let a rule's new denials through.
func (e *evaluation) decideDenial(found ruleFindings, covered []rule.Finding) Result {
	if e.object.Kind == "" {
		return Result{Action: Deny}
	}
	writer := e.write.Writer
	token, formerToken := overrideTokens(found.ID, covered)
	result := Result{
		Action: Warn, Override: token, otherOverrides: e.overrides, writer: writer,
		deletion: e.write.Proposed == nil, mayBeServer: found.AgainstServers && !e.env.WriterIsNoServer(),
	}
	switch {
	case e.object.Kind == KindConfigMap && !found.BindsKubeadm && e.mustNotDeny(writer):
		result.Waiver = KubeadmWrote
	case slices.Contains(e.overrides, token):
		result.Waiver = Overridden
	case slices.Contains(e.overrides, formerToken):
		result.Waiver, result.Override = Overridden, formerToken
	case writer.User != "" && slices.Contains(e.policy.ExemptUsers, writer.User):
		result.Waiver = ExemptUser
	case e.policy.Mode == Audit:
		result.Waiver = AuditMode
	default:
		result.Action = Deny
	}
	return result
}

// mustNotDeny is true for a writer that a denial would leave worse off. kubeadm stops halfway through an upgrade,
// which a policy may accept. KubeOne does not even stop.
func (e *evaluation) mustNotDeny(writer Writer) bool {
	return writer.isKubeOne() || writer.isKubeadm() && !e.policy.Kubeadm.DenyKubeadmWrites
}

// findingKey tells one finding of a rule from another.
type findingKey struct{ field, value string }

func keyOf(finding rule.Finding) findingKey { return findingKey{finding.Field, finding.Value} }

// withoutRepeats keeps one finding for each key: the first denial, or else the first warning.
func withoutRepeats(findings []rule.Finding) []rule.Finding {
	kept := make([]rule.Finding, 0, len(findings))
	position := map[findingKey]int{}
	for _, finding := range findings {
		i, seen := position[keyOf(finding)]
		switch {
		case !seen:
			position[keyOf(finding)] = len(kept)
			kept = append(kept, finding)
		case kept[i].Level == rule.Warn && finding.Level == rule.Deny:
			kept[i] = finding
		}
	}
	return kept
}

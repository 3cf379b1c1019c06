package rules

import (
	"slices"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// actionFor is the one place that decides how grave a finding is. Before an upgrade, that follows from its consequence,
// unless the policy sets the rule's level. Allow is for what is no fault: a remark, or something that is not said now.
func (e *evaluation) actionFor(id string, finding rule.Finding) Action {
	isBeforeUpgrade, level := e.env.UpgradeTo != 0, e.policy.Rules[id]
	switch {
	case level == rule.Off, finding.OnlyBeforeUpgrade && !isBeforeUpgrade, finding.IsRemark && isBeforeUpgrade:
		return Allow
	case level != "":
		return Action(level)
	case isBeforeUpgrade && finding.Consequence.BlocksUpgrade() && e.env.UpgradeTo >= finding.FromMinor:
		return Deny
	}
	return Action(finding.Level)
}

// withoutRemarks separates the faults from what is only a line under a question.
func (results Results) withoutRemarks() (faults, remarks Results) {
	faults = slices.Grow(faults, len(results))
	for _, result := range results {
		if result.Action == Allow {
			remarks = append(remarks, result)
		} else {
			faults = append(faults, result)
		}
	}
	return faults, remarks
}

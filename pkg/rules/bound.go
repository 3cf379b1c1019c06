package rules

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// maxFindings bounds one rule's results, each of which takes about 2 KiB on its way to a response.
// The largest configuration can hold 30,000 faulty values.
const maxFindings = 4096

// bounded cuts the findings down to maxFindings. New denials come first, so that the verdict stays the same.
func (found ruleFindings) bounded() ruleFindings {
	if len(found.findings) <= maxFindings {
		return found
	}
	stored := sets.New[findingKey]()
	for _, finding := range found.alreadyStored {
		stored.Insert(keyOf(finding))
	}
	kept := make([]rule.Finding, 0, maxFindings)
	keep := func(isStored bool, level rule.Level) {
		for _, finding := range found.findings {
			if len(kept) < maxFindings && finding.Level == level && stored.Has(keyOf(finding)) == isStored {
				kept = append(kept, finding)
			}
		}
	}
	keep(false, rule.Deny)
	// A policy can raise a new warning to a denial.
	keep(false, rule.Warn)
	keep(true, rule.Deny)
	keep(true, rule.Warn)
	found.findings = kept
	return found
}

package files

import (
	"slices"

	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/pkg/rules"
)

// noteConditions tells each configuration of a file which lines are under a template's conditions.
// A file can parse with its directives in place, as when they stand in comments or continue a value.
func (s *search) noteConditions(text []byte) {
	if len(s.guarded) == 0 {
		return
	}
	branches := placeholder.ConditionalBranches(text)
	if len(branches) == 0 {
		return
	}
	for i := range s.guarded {
		guarded := &s.guarded[i]
		start := guarded.source.line()
		for _, branch := range branches {
			if branch.Has(start) && !guarded.isOfInstaller {
				guarded.IsConditional = true
			} else {
				guarded.branches = append(guarded.branches, branch)
			}
		}
	}
}

// IsUnderCondition reports whether a result is about a value that has a condition of its own.
func (g Guarded) IsUnderCondition(result rules.Result) bool {
	if len(g.branches) == 0 {
		return false
	}
	line := g.LineOf(result)
	return slices.ContainsFunc(g.branches, func(branch placeholder.Branch) bool { return branch.Has(line) })
}

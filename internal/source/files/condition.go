package files

import (
	"slices"
	"sync"

	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/pkg/rules"
)

// noteConditions lets each configuration of a file find the lines that are under a template's conditions.
// A file can parse with its directives in place, as when they stand in comments or continue a value.
func (s *search) noteConditions(text []byte) {
	// Most files have no finding, and so are never searched.
	branches := sync.OnceValue(func() []placeholder.Branch { return placeholder.ConditionalBranches(text) })
	for i := range s.guarded {
		s.guarded[i].branches = branches
	}
}

// IsConditional reports whether the whole configuration is under a template's condition, or under an Ansible when.
func (g Guarded) IsConditional() bool {
	return g.isUnderWhen || slices.ContainsFunc(g.branches(), g.isWhollyIn)
}

// IsUnderCondition reports whether a result is about a value that has a condition of its own.
func (g Guarded) IsUnderCondition(result rules.Result) bool {
	line := g.LineOf(result)
	return slices.ContainsFunc(g.branches(), func(branch placeholder.Branch) bool {
		return branch.Has(line) && !g.isWhollyIn(branch)
	})
}

// isWhollyIn is false for an installer's settings, because each of those stands for itself.
func (g Guarded) isWhollyIn(branch placeholder.Branch) bool {
	return !g.isOfInstaller && branch.Has(g.source.line())
}

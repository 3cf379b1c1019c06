// Package remedy holds all that certlatch may advise. A rule can only name steps, and only this package can define one,
// so none is worded, printed or carried out without its guard.
package remedy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// Step is one thing to do.
type Step interface {
	// refusal is the guard. It is empty if the step is known to be safe, and otherwise says why not, in sentences.
	refusal(*Setting) string
	words(*Setting) string
}

// scripted is a step that a shell can carry out.
type scripted interface {
	script(*Setting) shell.Script
}

// Plan is steps that end a finding together.
type Plan []Step

// FirstOf makes a plan of each step, the best first.
func FirstOf(steps ...Step) []Plan {
	plans := make([]Plan, len(steps))
	for i, step := range steps {
		plans[i] = Plan{step}
	}
	return plans
}

// Fault is what the guards know of one finding of a run.
type Fault struct {
	Rule, Field string
	Denies      bool
	// Files are those at fault. Nodes are where, and are empty for the node that is being looked at.
	Files, Nodes []string
	// Loses is true if writing the manifests again would take away something that runs.
	Loses bool
	Plans []Plan
	// Gate judges the edits in its Plans.
	Gate *Gate
}

// Setting is all that a guard may go by.
type Setting struct {
	Facts facts.Facts
	Now   time.Time
	// Node is nil unless a node's files were read.
	Node   *node.Snapshot
	Faults []Fault

	// fault is the one that is being planned for, and mended has those that the run's renewal ends.
	fault  *Fault
	mended sets.Set[*Fault]
}

// Advice is a plan that has passed its guards, in words.
type Advice struct {
	Sentences string
	Script    shell.Script
	// Repair is zero unless fix can carry the plan out. PairedRepair is the edit to the other half of a pair.
	Repair, PairedRepair Repair
}

// Repair is an edit that ends a finding. An empty To removes the value.
type Repair struct {
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
	// Proven is false where the repair is inferred.
	Proven bool `json:"proven"`
}

// Advise gives each fault the first of its plans whose guards all pass. Equal commands are given once.
func Advise(s Setting) []Advice {
	advice, printed := make([]Advice, len(s.Faults)), sets.New[string]()
	renewals := s.planRenewals()
	for i := range s.Faults {
		s.fault = &s.Faults[i]
		plan, refusal := s.choose()
		if slices.ContainsFunc(plan, isRenewal) {
			plan = append(Plan{renewals}, slices.DeleteFunc(slices.Clone(plan), isRenewal)...)
		}
		advice[i] = s.word(plan, refusal)
		if line := (shell.Target{}).Line(advice[i].Script...); line != "" && printed.Has(line) {
			advice[i] = Advice{Sentences: "The commands of an earlier finding mend this too."}
		} else {
			printed.Insert(line)
		}
	}
	return advice
}

func (s *Setting) word(plan Plan, refusal string) (advice Advice) {
	advice.Sentences = refusal
	for _, step := range plan {
		advice.Sentences = strings.TrimSpace(advice.Sentences + " " + step.words(s))
		if runs, isScripted := step.(scripted); isScripted {
			advice.Script = append(advice.Script, runs.script(s)...)
		}
		if edit, isRepair := step.(interface{ repairs() [2]Repair }); isRepair {
			advice.Repair, advice.PairedRepair = edit.repairs()[0], edit.repairs()[1]
		}
	}
	return advice
}

// choose also returns the first refusal, unless another edit has passed in its place.
func (s *Setting) choose() (chosen Plan, refusal string) {
	for _, plan := range s.fault.Plans {
		var refused string
		for _, step := range plan {
			refused = cmp.Or(refused, s.refuses(step))
		}
		if _, isEdit := plan[0].(Edit); refused == "" && isEdit {
			return plan, ""
		} else if refused == "" {
			return plan, refusal
		}
		refusal = cmp.Or(refusal, refused)
	}
	return nil, refusal
}

func (s *Setting) refuses(step Step) string {
	if refusal := step.refusal(s); refusal != "" {
		return refusal
	}
	if runs, isScripted := step.(scripted); isScripted && (shell.Target{}).Lines(runs.script(s)) == nil {
		return "The commands are withheld, because a name in them cannot be printed as it is."
	}
	return ""
}

// first refuses a step for the sake of another finding that matches, or is empty.
func (s *Setting) first(matches func(*Fault) bool) string {
	for i := range s.Faults {
		if other := &s.Faults[i]; other != s.fault && !s.mended.Has(other) && matches(other) {
			return fmt.Sprintf("First settle %s at %s.", other.Rule, other.Field)
		}
	}
	return ""
}

// Package remedy holds all that certlatch may advise: an edit of a guarded object, what not to do, or a certlatch command.
// A rule can only name steps, and only this package can define one. A step is words, and has no way to carry a command.
package remedy

import (
	"cmp"
	"strings"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// Step is one piece of advice.
type Step interface {
	// refusal is empty if the step is known to be safe, and otherwise says why not, in sentences.
	refusal(*Situation) string
	words(*Situation) string
}

// repairing is a step that certlatch fix can carry out.
type repairing interface {
	repairs() [2]Repair
}

// Plan is steps that belong together.
type Plan []Step

// FirstOf makes a plan of each step, the best first.
func FirstOf(steps ...Step) []Plan {
	plans := make([]Plan, len(steps))
	for i, step := range steps {
		plans[i] = Plan{step}
	}
	return plans
}

// Situation is all that a step may go by when it decides whether it is safe.
type Situation struct {
	Facts facts.Facts
	Now   time.Time
	// EditCheck judges the edits. It is nil for a finding that is not about kubeadm-config.
	EditCheck *EditCheck
}

// Advice is a plan that was found safe, in words.
type Advice struct {
	Sentences string
	// Repair is zero unless fix can carry the plan out. PairedRepair is the edit to the other half of a key pair.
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

// Advise words the first of a finding's plans whose steps are all safe.
func Advise(plans []Plan, s Situation) Advice {
	plan, refusal := s.choose(plans)
	advice := Advice{Sentences: refusal}
	for _, step := range plan {
		advice.Sentences = strings.TrimSpace(advice.Sentences + " " + step.words(&s))
		if edit, isRepair := step.(repairing); isRepair {
			advice.Repair, advice.PairedRepair = edit.repairs()[0], edit.repairs()[1]
		}
	}
	return advice
}

// choose also returns why the first unsafe plan was refused, unless another edit takes its place.
func (s *Situation) choose(plans []Plan) (chosen Plan, firstRefusal string) {
	for _, plan := range plans {
		refusal := s.refusalOf(plan)
		if refusal != "" {
			firstRefusal = cmp.Or(firstRefusal, refusal)
			continue
		}
		if _, isEdit := plan[0].(Edit); isEdit {
			return plan, ""
		}
		return plan, firstRefusal
	}
	return nil, firstRefusal
}

func (s *Situation) refusalOf(plan Plan) string {
	for _, step := range plan {
		if refusal := step.refusal(s); refusal != "" {
			return refusal
		}
	}
	return ""
}

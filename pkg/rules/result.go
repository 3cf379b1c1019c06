package rules

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Action is what happens to a write.
type Action string

// The actions, from mildest to gravest.
const (
	Allow Action = "allow"
	Warn  Action = "warn"
	Deny  Action = "deny"
)

// Waiver is the reason why a denial became a warning.
type Waiver string

// The waivers, in the order in which they are tried.
const (
	AlreadyStored Waiver = "stored"
	KubeadmWrote  Waiver = "kubeadm"
	Overridden    Waiver = "override"
	ExemptUser    Waiver = "exempt"
	AuditMode     Waiver = "audit"
)

// Result is a rule's finding, and what the policy made of it. Its text is raw: print Worded.
type Result struct {
	rule.Finding
	Rule string
	// Advice is the first of the Plans that is safe. Repair and PairedRepair are zero unless fix can carry it out.
	Advice               string
	Repair, PairedRepair rule.Repair
	// RestsOn are the other fields on which it depends.
	RestsOn []string
	// Object has no Kind for a node or a whole cluster.
	Object Ref
	Action Action
	Waiver Waiver
	// Override is the token that allows a denial, and empty where there is none.
	Override string
	// ConfirmsStored is true if a node reports the very fault for which kubeadm-config is denied at the same Field.
	ConfirmsStored bool
	// Omitted counts the rule's results after this one that Capped left out.
	Omitted int

	info      rule.Info
	editCheck *remedy.EditCheck
	// otherOverrides are the tokens that the object already has.
	otherOverrides []string
	// siblingOverrides are those of all denials on the same object, if there are several.
	siblingOverrides []string
	// These choose the closing sentence.
	writer                Writer
	deletion, mayBeServer bool
}

// AnnotationValue returns the value of OverrideAnnotation that adds Override to the object's other tokens.
func (r Result) AnnotationValue() string {
	return strings.Join(sets.List(sets.New(r.otherOverrides...).Insert(r.Override)), ",")
}

// Results are all results on one write, object or node. Those of one rule stand together.
type Results []Result

// withSiblingOverrides lets each denial know the others' tokens, because one annotation has to hold them all.
func (results Results) withSiblingOverrides() Results {
	var tokens []string
	for _, r := range results {
		if r.Override != "" && r.WhyAllowed() == "" && !slices.Contains(tokens, r.Override) {
			tokens = append(tokens, r.Override)
		}
	}
	if len(tokens) > 1 {
		for i := range results {
			results[i].siblingOverrides = tokens
		}
	}
	return results
}

// HasSiblings reports whether another rule also denies the same object, and has a token of its own.
func (r Result) HasSiblings() bool { return len(r.siblingOverrides) > 0 }

// On returns the results on one object.
func (results Results) On(object Ref) Results {
	var found Results
	for _, result := range results {
		if result.Object == object {
			found = append(found, result)
		}
	}
	return found
}

// Problems returns the results as a reader counts them, for whom a certificate and its key are one.
func (results Results) Problems() Results {
	type identity struct {
		object      Ref
		rule, field string
		action      Action
		waiver      Waiver
	}
	problems := slices.Grow(Results(nil), len(results))
	seen := sets.New[identity]()
	for _, r := range results {
		if r.KeyOf == "" || !seen.Has(identity{r.Object, r.Rule, r.KeyOf, r.Action, r.Waiver}) {
			problems = append(problems, r)
			seen.Insert(identity{r.Object, r.Rule, r.Field, r.Action, r.Waiver})
		}
	}
	return problems
}

// Action returns the gravest action.
func (results Results) Action() Action {
	switch {
	case slices.ContainsFunc(results, func(r Result) bool { return r.Action == Deny }):
		return Deny
	case slices.ContainsFunc(results, func(r Result) bool { return r.Action == Warn }):
		return Warn
	}
	return Allow
}

// Denies reports whether the write is denied, or would be but for audit mode.
func (results Results) Denies() bool {
	return slices.ContainsFunc(results, func(r Result) bool { return r.Action == Deny || r.Waiver == AuditMode })
}

// WouldDeny is the Decision on a write that only audit mode lets through.
const WouldDeny = "would_deny"

// Decision is the gravest action, or WouldDeny.
func (results Results) Decision() string {
	if results.Action() == Warn && results.Denies() {
		return WouldDeny
	}
	return string(results.Action())
}

// Capped keeps the first ten results of each rule, for a reader. One write can drop thousands of names.
func (results Results) Capped() Results {
	const limit = 10
	var kept Results
	count := 0
	for i, result := range results {
		if i > 0 && (result.Rule != results[i-1].Rule || result.Object != results[i-1].Object) {
			count = 0
		}
		count++
		if count <= limit {
			kept = append(kept, result)
		} else {
			kept[len(kept)-1].Omitted++
		}
	}
	return kept
}

package output

import (
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// problem is one fault, as a reader counts them.
type problem struct {
	rules.Result
	// seenOn are the nodes that reported it in the same words.
	seenOn []string
	// confirmedBy are the nodes' own findings on a fault in kubeadm-config.
	confirmedBy []*problem
}

// problemsIn joins what is one fault: a certificate and its key, what several nodes saw alike, and a stored path with the nodes that lack it.
func problemsIn(results rules.Results) []*problem {
	type sentence struct {
		rule, field, problem string
		action               rules.Action
	}
	var problems []*problem
	reported, deniedFields := map[sentence]*problem{}, map[string]*problem{}
	for _, r := range results {
		p, said := &problem{Result: r}, sentence{r.Rule, r.Field, r.Problem, r.Action}
		switch {
		case r.ConfirmsStored && len(r.Nodes) == 0 && deniedFields[r.Field] != nil:
			deniedFields[r.Field].confirmedBy = append(deniedFields[r.Field].confirmedBy, p)
		case len(r.Nodes) != 1 || r.Object != rules.NodeRef(r.Nodes[0]):
			problems = append(problems, p)
			if r.Action == rules.Deny && deniedFields[r.Field] == nil {
				deniedFields[r.Field] = p
			}
		case reported[said] != nil:
			reported[said].seenOn = append(reported[said].seenOn, r.Nodes...)
		case r.ConfirmsStored && deniedFields[r.Field] != nil:
			p.seenOn, reported[said] = slices.Clone(r.Nodes), p
			deniedFields[r.Field].confirmedBy = append(deniedFields[r.Field].confirmedBy, p)
		default:
			p.seenOn, reported[said] = slices.Clone(r.Nodes), p
			problems = append(problems, p)
		}
	}
	return problems
}

// subject is the object, or the nodes, that a problem is about.
func (p *problem) subject() string {
	if len(p.seenOn) > 1 {
		return text.Line("node/" + strings.Join(slices.Compact(p.seenOn), ","))
	}
	return text.Line(p.Object.Name)
}

func (o Outcome) count() (denied, warned int) {
	for _, part := range o.Parts {
		for _, p := range problemsIn(part.Results.Problems()) {
			if p.Action == rules.Deny {
				denied++
			} else {
				warned++
			}
		}
	}
	return denied, warned
}

// commands has the certlatch command that repairs a finding, if there is one.
func (o Outcome) commands(result rules.Result) []string {
	if result.Repair.Field == "" || result.Waiver == rules.Overridden || o.Cluster == nil {
		return nil
	}
	return []string{o.Destination.Fix()}
}

func nodesIn(result rules.Result) (names []string) {
	for _, name := range result.Nodes {
		names = append(names, text.Line(name))
	}
	return names
}

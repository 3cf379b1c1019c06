package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// diff shows the change, and says how sure it is.
func (p *plan) diff(known facts.Facts) string {
	var out strings.Builder
	fmt.Fprintf(&out, "--- %s %s, as stored\n+++ %[1]s %[2]s, repaired\n", p.object.Kind, p.object.Name)
	for _, repair := range p.repairs {
		if repair.From == repair.To {
			continue
		}
		fmt.Fprintf(&out, "-%s: %s\n", repair.Field, text.Show(repair.From))
		if repair.To != "" {
			fmt.Fprintf(&out, "+%s: %s\n", repair.Field, text.Show(repair.To))
		}
	}
	switch {
	case p.object.Kind == rules.KindSecret:
		out.WriteString("These names make the servers sign again without end, so their annotations are removed.\n")
	case slices.ContainsFunc(p.repairs, func(repair rule.Repair) bool { return !repair.Proven }):
		out.WriteString("Inferred: this is the first node's pair, so the other nodes probably have it.\n" +
			"To be sure, run certlatch preflight --publish on each control-plane node.\n")
	default:
		out.WriteString("Proven: every control-plane node reports this pair." + known.NoteOnDownControlPlane() + "\n")
	}
	return out.String()
}

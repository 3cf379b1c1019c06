package output

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Text prints each problem as a block: what is wrong, what to do, where to read on, and last how to override it.
func Text(w io.Writer, o Outcome) error {
	var out strings.Builder
	o.writeTo(&out, painter(w))
	_, err := io.WriteString(w, out.String())
	return err
}

func (o Outcome) writeTo(out *strings.Builder, paint func(rules.Action) string) {
	if o.Answer != nil {
		o.writeAnswer(out, paint)
		return
	}
	if o.Cluster != nil {
		o.Cluster.writeTo(out, o.Destination)
		o.LookedAt = o.Cluster.lookedAt()
	}
	o.writeProblems(out, paint)
	switch denied, warned := o.count(); {
	case denied+warned > 0:
		fmt.Fprintf(out, "%d denied, %d warned\n", denied, warned)
	case len(o.Failures) > 0:
		fmt.Fprintf(out, "%s: not everything could be judged\n", failed)
	default:
		fmt.Fprintf(out, "%s: no findings\n", paint(rules.Allow))
	}
	if len(o.LookedAt) > 0 {
		fmt.Fprintf(out, "Checked: %s\n", text.Join(o.LookedAt))
	}
	if o.Tally != "" {
		o.writeFiles(out)
		return
	}
	writeNotChecked(out, o.NotChecked)
}

func (o Outcome) writeProblems(out *strings.Builder, paint func(rules.Action) string) {
	for _, part := range o.Parts {
		problems := problemsIn(part.Results.Problems().Capped())
		if o.Answer != nil {
			// "deny" comes before "warn".
			slices.SortStableFunc(problems, func(a, b *problem) int { return cmp.Compare(a.Action, b.Action) })
		}
		for _, p := range problems {
			heading := []string{paint(p.Action), p.subject(), p.Rule}
			if part.File != "" {
				heading = append(heading, fmt.Sprintf("%s:%d", text.Printable(part.File), part.line(p.Result)))
			}
			fmt.Fprintln(out, strings.Join(heading, "  "))
			for _, line := range o.explain(p, part) {
				fmt.Fprintln(out, " ", line)
			}
			fmt.Fprintln(out)
		}
	}
}

func writeNotChecked(out *strings.Builder, entries []rule.NotChecked) {
	if len(entries) > 0 {
		fmt.Fprintln(out, "Not checked:")
	}
	for _, entry := range entries {
		fmt.Fprintln(out, "  -", text.Line(strings.TrimSpace(entry.Reason+" "+entry.Remedy)))
	}
}

// explain returns the lines under a heading.
func (o Outcome) explain(p *problem, in Part) []string {
	lines := []string{atLineStart(text.Line(p.Field)) + ": " + text.Line(p.Problem)}
	for _, seen := range p.confirmedBy {
		lines = append(lines, text.Line(fmt.Sprintf("On %s (%s): %s", cmp.Or(text.List(seen.seenOn), "this node"), seen.Rule, seen.Problem)))
	}
	if p.Advice != "" {
		lines = append(lines, text.Line(p.Advice))
	}
	if p.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("%d more like this are not shown; -o json lists all.", p.Omitted))
	}
	for _, command := range o.commands(p.Result) {
		lines = append(lines, "Repair:   "+command+"    # "+describeRepair(p.Result))
	}
	lines = append(lines, "More:     "+p.Page())
	if why := p.WhyAllowed(); why != "" {
		return append(lines, why)
	}
	if p.Override != "" && in.File != "" {
		lines = append(lines, "Override: "+in.overrideInFile(p.Result))
	} else if p.Override != "" {
		lines = append(lines, "Override: "+o.overrideCommand(p.Result))
	}
	return lines
}

func describeRepair(r rules.Result) string {
	switch {
	case r.Repair.To == "":
		return "removes " + text.Show(r.Repair.From)
	case r.Repair.Proven:
		return "stores " + text.Show(path.Base(r.Repair.To)) + " and " + text.Show(path.Base(r.PairedRepair.To))
	}
	return "stores " + text.Show(path.Base(r.Repair.To)) + " and " + text.Show(path.Base(r.PairedRepair.To)) + "; inferred"
}

func (o Outcome) overrideCommand(r rules.Result) string {
	object, isGuarded := shell.GuardedNamed(r.Object.Name)
	switch {
	case !isGuarded || o.Destination.Kubeconfigs == nil:
		return "add " + r.Override + " to the object's annotation " + rules.OverrideAnnotation
	case r.HasSiblings():
		// Each of several commands must add to what the others have set by then.
		return o.Destination.AddToAnnotation(object, rules.OverrideAnnotation, r.Override)
	}
	return o.Destination.Annotate(object, "", rules.OverrideAnnotation+"="+r.AnnotationValue())
}

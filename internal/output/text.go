package output

import (
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Text prints each problem as a block: what is wrong, what to do, and last how to override it.
// It ends with the count, and with what was not checked.
func Text(w io.Writer, o Outcome) error {
	var out strings.Builder
	o.writeTo(&out, painter(w))
	_, err := io.WriteString(w, out.String())
	return err
}

func (o Outcome) writeTo(out *strings.Builder, paint func(rules.Action) string) {
	if o.Cluster != nil {
		o.Cluster.writeTo(out, o.Target)
		o.LookedAt = o.Cluster.lookedAt()
	}
	for _, part := range o.Parts {
		for _, p := range problemsIn(part.Results.Problems().Capped()) {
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

	switch denied, warned := o.count(); {
	case denied+warned > 0:
		fmt.Fprintf(out, "%d denied, %d warned\n", denied, warned)
	case len(o.Failures) > 0:
		fmt.Fprintf(out, "%s: not everything could be judged\n", failed)
	case o.LookedAt != "":
		fmt.Fprintf(out, "%s: no findings in %s\n", paint(rules.Allow), o.LookedAt)
	default:
		fmt.Fprintf(out, "%s: no findings\n", paint(rules.Allow))
	}
	if o.Tally != "" {
		o.writeFiles(out)
		return
	}
	if len(o.NotChecked) > 0 {
		fmt.Fprintln(out, "Not checked:")
	}
	for _, entry := range o.NotChecked {
		fmt.Fprintln(out, "  -", text.Line(strings.TrimSpace(entry.Reason+" "+entry.Remedy)))
	}
}

// explain returns the lines under a heading.
func (o Outcome) explain(p *problem, in Part) []string {
	lines := []string{atLineStart(text.Line(p.Field)) + ": " + text.Line(p.Problem)}
	for _, seen := range p.confirmedBy {
		lines = append(lines, text.Line(fmt.Sprintf("On %s (%s): %s", text.List(seen.seenOn), seen.Rule, seen.Problem)))
	}
	if p.Advice != "" {
		lines = append(lines, text.Line(p.Advice))
	}
	if p.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("%d more like this are not shown; -o json lists all.", p.Omitted))
	}
	if p.Repair.Field != "" && p.Waiver != rules.Overridden && o.Cluster != nil {
		lines = append(lines, "Repair:   certlatch fix --apply"+o.Target.FlagsFor("certlatch")+"    ("+describeRepair(p.Result)+")")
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
	kubectl, object := "kubectl"+o.Target.FlagsFor("kubectl")+" -n kube-system ", strings.ToLower(r.Object.Kind)+" "+r.Object.Name
	value := r.AnnotationValue()
	// Each of several commands must add to what the others have set by then.
	if r.HasSiblings() {
		current := "{.metadata.annotations." + strings.ReplaceAll(rules.OverrideAnnotation, ".", `\.`) + "}"
		value = r.Override + `,"$(` + kubectl + "get " + object + " -o jsonpath='" + current + `')"`
	}
	return kubectl + "annotate --overwrite " + object + " " + rules.OverrideAnnotation + "=" + value
}

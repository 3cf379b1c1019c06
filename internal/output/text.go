package output

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Text prints each problem as a block: what is wrong, how to repair it, and last how to keep it.
func Text(w io.Writer, o Outcome) error {
	var out strings.Builder
	o.writeTo(&out, painter(w))
	_, err := io.WriteString(w, out.String())
	return err
}

func (o Outcome) writeTo(out *strings.Builder, paint func(rules.Action) string) {
	if o.Cluster != nil {
		o.Cluster.writeTo(out, o.ClusterFlags)
	}
	for _, part := range o.Parts {
		problems, keys := pairUp(part.Results)
		for _, problem := range problems.Capped() {
			heading := []string{paint(problem.Action), text.Line(problem.Object.Name), problem.Rule}
			if part.File != "" {
				heading = append(heading, fmt.Sprintf("%s:%d", text.Printable(part.File), part.line(problem)))
			}
			fmt.Fprintln(out, strings.Join(heading, "  "))
			for _, line := range o.explain(problem, keys[idOf(problem, problem.Field)]) {
				fmt.Fprintln(out, " ", line)
			}
			fmt.Fprintln(out)
		}
	}
	if o.Action() == rules.Allow {
		fmt.Fprintf(out, "%s: no findings\n", paint(rules.Allow))
	} else {
		fmt.Fprintf(out, "%d denied, %d warned\n", o.count(rules.Deny), o.count(rules.Warn))
	}
	if len(o.NotChecked) > 0 {
		fmt.Fprintln(out, "Not checked:")
	}
	for _, entry := range o.NotChecked {
		fmt.Fprintln(out, "  -", text.Line(entry.Reason+" "+entry.Remedy))
	}
	if o.Tally != "" {
		fmt.Fprintln(out, o.Tally)
	}
}

func (o Outcome) count(action rules.Action) int {
	count := 0
	for _, part := range o.Parts {
		problems, _ := pairUp(part.Results)
		for _, problem := range problems {
			if problem.Action == action {
				count++
			}
		}
	}
	return count
}

// explain returns the lines under a heading. key is nil unless the problem is a certificate and its key.
func (o Outcome) explain(problem rules.Result, key *rules.Result) []string {
	field, message := problem.Field, problem.Message
	// A line that starts so would be a command to a CI runner.
	if strings.HasPrefix(field, "::") {
		field = strconv.Quote(field)
	}
	if key != nil {
		field += " and " + key.Field[strings.LastIndex(key.Field, ".")+1:]
	}
	lines := []string{text.Line(field + ": " + message)}
	if key != nil {
		lines = append(lines, "The same holds for its key, "+text.Show(key.Value)+".")
	}
	if problem.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("%d more like this are not shown; -o json lists all.", problem.Omitted))
	}
	if problem.Repair.Field != "" && problem.Waiver != rules.Overridden {
		lines = append(lines, "Repair:  "+o.describeRepair(problem))
	}
	if why := problem.WhyAllowed(); why != "" {
		return append(lines, why)
	}
	if problem.Override != "" {
		lines = append(lines, fmt.Sprintf("Keep it: kubectl%s -n kube-system annotate --overwrite %s %s %s=%s", o.ClusterFlags,
			strings.ToLower(problem.Object.Kind), problem.Object.Name, rules.OverrideAnnotation, problem.AnnotationValue()))
	}
	return lines
}

func (o Outcome) describeRepair(problem rules.Result) string {
	edit := "store " + text.Show(problem.Repair.To)
	switch {
	case problem.Repair.To == "":
		edit = "remove " + text.Show(problem.Repair.From)
	case problem.PairedRepair.To != "":
		edit += " and " + text.Show(path.Base(problem.PairedRepair.To))
	}
	if !problem.Repair.Proven {
		edit += "; inferred"
	}
	if o.Cluster == nil {
		return edit
	}
	return "certlatch fix --apply" + o.ClusterFlags + "    (will " + edit + ")"
}

// findingID names a certificate's finding, so that its key's can be found.
type findingID struct {
	object          rules.Ref
	rule, certField string
	action          rules.Action
	waiver          rules.Waiver
}

func idOf(result rules.Result, certField string) findingID {
	return findingID{result.Object, result.Rule, certField, result.Action, result.Waiver}
}

// pairUp takes out each key's finding that is one problem with its certificate's.
func pairUp(results rules.Results) (problems rules.Results, keys map[findingID]*rules.Result) {
	keys = map[findingID]*rules.Result{}
	for _, result := range results {
		its := idOf(result, result.KeyOf)
		isItsCertificate := func(other rules.Result) bool { return idOf(other, other.Field) == its }
		if result.KeyOf != "" && keys[its] == nil && slices.ContainsFunc(problems, isItsCertificate) {
			keys[its] = &result
		} else {
			problems = append(problems, result)
		}
	}
	return problems, keys
}

package output

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

type jsonOutcome struct {
	Verdict    rules.Action      `json:"verdict"`
	Findings   []jsonFinding     `json:"findings"`
	NotChecked []rule.NotChecked `json:"notChecked"`
	Errors     []Failure         `json:"errors,omitempty"`
	Cluster    *Overview         `json:"cluster,omitempty"`
	Upgrade    *rules.Answer     `json:"upgrade,omitempty"`
	jsonFiles
}

type jsonFinding struct {
	rules.Wording
	Waiver       rules.Waiver `json:"waiver,omitempty"`
	Override     string       `json:"override,omitempty"`
	Repair       rule.Repair  `json:"repair,omitzero"`
	PairedRepair rule.Repair  `json:"pairedRepair,omitzero"`
	Commands     []string     `json:"commands,omitempty"`
	Nodes        []string     `json:"nodes,omitempty"`
	File         string       `json:"file,omitempty"`
	Line         int          `json:"line,omitempty"`
}

// JSON prints every finding.
func JSON(w io.Writer, o Outcome) error { return Encode(w, o.forJSON()) }

func (o Outcome) forJSON() jsonOutcome {
	out := jsonOutcome{Verdict: o.Action(), Findings: []jsonFinding{}, NotChecked: []rule.NotChecked{}, Cluster: o.Cluster, Upgrade: o.Answer, jsonFiles: o.filesForJSON()}
	for _, failure := range o.Failures {
		out.Errors = append(out.Errors, Failure{File: failure.File, Message: text.Line(failure.Message)})
	}
	isInDoubt := len(o.Failures) > 0 || o.Answer != nil && o.Answer.Verdict == rules.CannotTell
	if isInDoubt && out.Verdict != rules.Deny {
		out.Verdict = failed
	}
	for _, entry := range o.NotChecked {
		out.NotChecked = append(out.NotChecked, rule.NotChecked{Subject: text.Line(entry.Subject), Reason: text.Line(entry.Reason), Remedy: text.Line(entry.Remedy)})
	}
	for _, part := range o.Parts {
		for _, result := range part.Results {
			out.Findings = append(out.Findings, jsonFinding{
				Wording: o.worded(result, part), Waiver: result.Waiver, Override: result.Override,
				Repair: printable(result.Repair), PairedRepair: printable(result.PairedRepair),
				Commands: o.commands(result), Nodes: nodesIn(result),
				File: part.File, Line: part.line(result),
			})
		}
	}
	return out
}

func printable(repair rule.Repair) rule.Repair {
	repair.From, repair.To = text.Line(repair.From), text.Line(repair.To)
	return repair
}

// Encode prints any value as indented JSON.
func Encode(w io.Writer, value any) error {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(w, text.DefuseJSON(out.String()))
	return err
}

// Package output prints results and the rule catalogue, for people and for programs.
package output

import (
	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Outcome is what check, scan, fix and preflight print.
type Outcome struct {
	Parts      []Part
	NotChecked []rule.NotChecked
	// Failures are what kept check from judging all that it had to.
	Failures []Failure
	// Tally is check's last line: how much was judged, and how much skipped.
	Tally string
	Files Files
	// Cluster comes only from scan.
	Cluster *Overview
	// Answer is set before an upgrade, by scan and preflight.
	Answer *rules.Answer
	// Destination is what a printed command is pointed at.
	Destination shell.Destination
	// LookedAt lists what was checked, if the Cluster does not say it.
	LookedAt []string
}

// Part is the results on one object, one node or one cluster.
type Part struct {
	Results rules.Results
	// File and LineOf are set where the object came from a file.
	File   string
	LineOf func(rules.Result) int
	// TakesOverride is true if the file has an object to put the annotation on.
	TakesOverride bool
}

// Failure is an error. Its Message names the File, if it is about one.
type Failure struct {
	File    string `json:"file,omitempty"`
	Message string `json:"message"`
}

// failed is the verdict where nothing was denied, and not everything could be read.
const failed rules.Action = "error"

// Of returns the Outcome of results that came from no file.
func Of(results rules.Results) Outcome { return Outcome{Parts: []Part{{Results: results}}} }

// Action returns the gravest action in the Outcome.
func (o Outcome) Action() rules.Action {
	var all rules.Results
	for _, part := range o.Parts {
		all = append(all, part.Results...)
	}
	return all.Action()
}

func (p Part) line(result rules.Result) int {
	if p.LineOf == nil {
		return 0
	}
	return p.LineOf(result)
}

// overrideInFile says what lets a denial in a file pass. An annotation in the cluster would not.
func (p Part) overrideInFile(result rules.Result) string {
	if p.TakesOverride {
		return "in the file, add " + result.Override + " to the object's annotation " + rules.OverrideAnnotation
	}
	return "give --policy a file with rules: {" + result.Rule + ": warn}, or leave this file out with --exclude"
}

func (o Outcome) worded(result rules.Result, p Part) rules.Wording {
	if p.File == "" || p.TakesOverride || result.Action != rules.Deny {
		return result.Worded()
	}
	result.Override = ""
	wording := result.Worded()
	wording.Message += " To allow it anyway, " + p.overrideInFile(result)
	return wording
}

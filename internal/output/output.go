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
	// Tally is check's last line: how much was judged, and how much skipped.
	Tally string
	// Cluster comes only from scan.
	Cluster *Overview
	// Target is what a printed command is pointed at.
	Target shell.Target
	// LookedAt ends the sentence "no findings in", if the Cluster does not say it.
	LookedAt string
}

// Part is the results on one object, one node or one cluster.
type Part struct {
	Results rules.Results
	// File and LineOf are set where the object came from a file.
	File   string
	LineOf func(rules.Result) int
}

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

// Package report prints results and the rule catalogue, for people and for programs.
package report

import (
	"github.com/certlatch/certlatch/pkg/rules"
)

// Report is what check, scan and preflight print.
type Report struct {
	Parts []Part
	// Cluster comes only from scan.
	Cluster *Overview
	// Target holds the flags that point a printed command at the same cluster, with a space in front.
	Target string
}

// Part is the results on one object, or on one node.
type Part struct {
	Results rules.Results
	// File and LineOf are set where the object came from a file.
	File   string
	LineOf func(rules.Result) int
}

// Of returns the Report on results that came from no file.
func Of(results rules.Results) Report { return Report{Parts: []Part{{Results: results}}} }

// Action returns the gravest action in the Report.
func (r Report) Action() rules.Action {
	var all rules.Results
	for _, part := range r.Parts {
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

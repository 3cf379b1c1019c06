package output

import (
	"fmt"
	"io"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Fleet is the scans of several clusters.
type Fleet []Member

// Member is one cluster's scan, or why there is none.
type Member struct {
	Context string
	// Outcome is nil if the cluster could not be read. If it is set, Err is about a part that failed.
	Outcome *Outcome
	Err     error
	// Empty is true where Err only says that the cluster has no guarded object, as a managed one has not.
	Empty bool
}

// Action returns the gravest action in any cluster.
func (f Fleet) Action() rules.Action {
	var all Outcome
	for _, member := range f {
		if member.Outcome != nil {
			all.Parts = append(all.Parts, member.Outcome.Parts...)
		}
	}
	return all.Action()
}

// Failure says why the fleet's verdict is not to be relied on, or is nil.
func (f Fleet) Failure() error {
	unread, empty := 0, 0
	for _, member := range f {
		if member.Empty {
			empty++
		} else if member.Err != nil {
			unread++
		}
	}
	switch {
	case unread > 0:
		return fmt.Errorf("%d of %d clusters could not be read", unread, len(f))
	case empty == len(f):
		return fmt.Errorf("none of the %d clusters has anything to judge", len(f))
	}
	return nil
}

// FleetText prints each cluster that has something to say, and then a row for every one.
func FleetText(w io.Writer, fleet Fleet) error {
	var out strings.Builder
	rows := []string{"CONTEXT\tVERDICT\tDENIED\tWARNED\tNOT CHECKED\tWEBHOOK"}
	for _, member := range fleet {
		name, o := text.Printable(member.Context), member.Outcome
		if member.Empty {
			rows = append(rows, name+"\tnothing to judge\t-\t-\t-\t-")
			continue
		}
		if member.Err != nil || o.Answer != nil || o.Action() != rules.Allow || len(o.NotChecked) > 0 || len(o.Cluster.Names) > 0 {
			fmt.Fprintf(&out, "== %s\n\n", name)
			if o != nil {
				o.writeTo(&out, painter(w))
			}
			if member.Err != nil {
				fmt.Fprintln(&out, atLineStart(text.Line(member.Err.Error())))
			}
			out.WriteString("\n")
		}
		if o == nil {
			rows = append(rows, name+"\tunreadable\t-\t-\t-\t-")
			continue
		}
		denied, warned := o.count()
		verdict := string(o.Action())
		if o.Answer != nil {
			verdict = string(o.Answer.Verdict)
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%d\t%d\t%d\t%s", name, verdict, denied, warned, len(o.NotChecked), o.Cluster.describeWebhook()))
	}
	writeTable(&out, rows)
	_, err := io.WriteString(w, out.String())
	return err
}

// FleetJSON prints each cluster in the shape of a single scan, with its context beside it.
func FleetJSON(w io.Writer, fleet Fleet) error {
	type cluster struct {
		Context string `json:"context"`
		Error   string `json:"error,omitempty"`
		*jsonOutcome
	}
	out := struct {
		Verdict  rules.Action `json:"verdict"`
		Clusters []cluster    `json:"clusters"`
	}{Verdict: fleet.Action()}
	for _, member := range fleet {
		entry := cluster{Context: member.Context}
		if member.Err != nil {
			entry.Error = text.Line(member.Err.Error())
		}
		if member.Outcome != nil {
			entry.jsonOutcome = new(member.Outcome.forJSON())
		}
		out.Clusters = append(out.Clusters, entry)
	}
	return Encode(w, out)
}

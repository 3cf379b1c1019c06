package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/nodereport"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// FindingsThatHold returns those in a report whose part of kubeadm-config, which may be nil, is as the node saw it.
func FindingsThatHold(report *nodereport.Report, stored *Object) []nodereport.Finding {
	var holding []nodereport.Finding
	for _, finding := range report.Findings {
		if node.Holds(finding, stored.config()) {
			holding = append(holding, finding)
		}
	}
	return holding
}

// ReportIsOverdue reports whether a control-plane node should have published by now. One that never has is
// overdue only while another's reporter runs, as the agent does on all or none.
func ReportIsOverdue(server rule.Node, facts rule.Facts, now time.Time) bool {
	if server.Report != nil {
		return server.Report.OverdueAt(now)
	}
	return slices.ContainsFunc(facts.ControlPlane(), func(other rule.Node) bool {
		return other.Report != nil && other.Report.IntervalSeconds > 0 && !other.Report.OverdueAt(now)
	})
}

// reported returns the findings that hold in a server's report, under the policy. There are none if the report does not count.
func (e *evaluation) reported(server rule.Node, stored *Object, onStored Results) Results {
	if !server.Report.CountsAt(e.env.Now) {
		return nil
	}
	var results Results
	for _, f := range FindingsThatHold(server.Report, stored) {
		level := cmp.Or(e.policy.Rules[f.Rule], rule.Level(f.Level))
		if level != rule.Deny && level != rule.Warn {
			continue
		}
		finding := rule.Finding{
			Level: level, Field: f.Field, KeyOf: f.KeyOf, Nodes: server.Name,
			Problem: cmp.Or(f.Problem, summaryOf(f.Rule)) + e.env.Facts.NoteOnDownNodes(server.Name),
			Advice:  "For the repair, run sudo certlatch preflight there.",
		}
		// Release 0.2.0 did not say which findings are one problem.
		if f.Problem == "" && f.Field == kubeadmconfig.KeyFileField {
			finding.KeyOf = kubeadmconfig.CertFileField
		}
		results = append(results, Result{
			Finding: finding.WithMessage(), Rule: printableID(f.Rule), Object: e.object, Action: Action(level),
			ConfirmsStored: f.Rule == node.EtcdFileMissingRule && slices.ContainsFunc(onStored, func(r Result) bool {
				return r.Action == Deny && r.Field == f.Field && (r.Rule == kubeadm.NodeSpecificRule || r.Rule == kubeadm.UnavailableRule)
			}),
		})
	}
	return results
}

// summaryOf stands in for a sentence that an older reporter did not give, or that did not fit.
func summaryOf(id string) string {
	if i := slices.IndexFunc(nodeRules, func(r rule.Rule[*node.Snapshot]) bool { return r.ID == id }); i >= 0 {
		return nodeRules[i].Summary
	}
	return "The node reports a finding of a rule that this certlatch does not know."
}

// printableID is for a rule that only a newer reporter knows, whose ID is any text.
func printableID(id string) string { return text.Show(text.Clip(id, 60)) }

package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/nodereport"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// FindingsThatHold returns those in a report whose part of kubeadm-config, which may be nil, is as the node saw it.
func FindingsThatHold(report *nodereport.Report, stored *Object) []nodereport.Finding {
	if stored == nil || stored.configMap == nil {
		return nil
	}
	var holding []nodereport.Finding
	for _, finding := range report.Findings {
		if finding.ConfigDigest == node.ConfigDigest(finding.Rule, finding.Field, stored.configMap.Config()) {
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

// EvaluateReport returns the findings that hold in a server's report, under the policy. There are none if the report does not count.
func EvaluateReport(policy Policy, server rule.Node, stored *Object, now time.Time) Results {
	report := server.Report
	if !report.CountsAt(now) {
		return nil
	}
	var results Results
	for _, finding := range FindingsThatHold(report, stored) {
		i := slices.IndexFunc(nodeRules, func(r rule.Rule[*node.Snapshot]) bool { return r.ID == finding.Rule })
		level := cmp.Or(policy.Rules[finding.Rule], rule.Level(finding.Level))
		if i < 0 || level != rule.Deny && level != rule.Warn {
			continue
		}
		message := nodeRules[i].Summary + " Reported " + report.Time.UTC().Format(time.RFC3339) + "; certlatch preflight on that node says more."
		results = append(results, Result{
			Finding: rule.Finding{Level: level, Field: finding.Field, Message: message},
			Rule:    finding.Rule, Object: Ref{Name: "node/" + server.Name}, Action: Action(level),
		})
	}
	return results
}

package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/nodereport"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// ReportIsAbout reports whether a node judged the same etcd files that kubeadm-config, which may be nil, names now.
func ReportIsAbout(report *nodereport.Report, stored *Object) bool {
	return stored != nil && stored.configMap != nil && report.JudgedFiles == stored.configMap.FilesDigest()
}

// EvaluateReport returns the findings in a server's report, under the policy. There are none if the report
// does not count, or if the stored configuration has moved to other etcd files since.
func EvaluateReport(policy Policy, server rule.Node, stored *Object, now time.Time) Results {
	report := server.Report
	if !report.CountsAt(now) || !ReportIsAbout(report, stored) {
		return nil
	}
	var results Results
	for _, finding := range report.Findings {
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

package rules

import (
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/agreement"
	"github.com/certlatch/certlatch/pkg/rules/internal/host"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// thisNode is the Object of a result on the node whose files were read.
var thisNode = Ref{Name: "node"}

// EvaluateNodeFiles runs the checks of a control-plane node on what was read there.
func EvaluateNodeFiles(policy Policy, snapshot *node.Snapshot, now time.Time) Assessment {
	e := newEvaluation(policy, snapshot.Facts, now)
	results := e.onFiles(snapshot)
	if server := snapshot.Facts.Server(snapshot.Name()); server.Name != "" {
		server.Report = followingReport(snapshot, nil, now)
		results = append(results, run(e, []rule.Rule[*agreement.Cluster]{agreement.PendingOn(server)}, nil, &agreement.Cluster{})...)
	}
	faults, _ := results.withoutRemarks()
	return Assessment{Results: faults.planned(snapshot.Facts, now), NotChecked: (&host.Node{Snapshot: snapshot}).NotChecked()}
}

func (e *evaluation) onFiles(snapshot *node.Snapshot) Results {
	e.object, e.env.UpgradeTo = thisNode, snapshot.UpgradeTo
	judged := &host.Node{Snapshot: snapshot}
	if snapshot.IsJoining() {
		return run(e, host.JoinRules(), nil, judged)
	}
	return run(e, slices.Concat(nodeRules, aheadOnNodes), nil, judged)
}

// followingReport is the report that the node would publish now.
func followingReport(snapshot *node.Snapshot, results Results, now time.Time) *facts.Report {
	report := Report(snapshot, results, now)
	report.Follow(snapshot.Facts.Server(snapshot.Name()).Report, snapshot.ReloadsEncryption())
	return &report
}

// Report returns what a node has to say, with these results on its files as its findings.
func Report(snapshot *node.Snapshot, results Results, now time.Time) facts.Report {
	const maxProblemBytes = 500
	report := (&host.Node{Snapshot: snapshot}).Report(now)
	for _, result := range results.On(thisNode).Capped() {
		// What only a coming upgrade would meet is no fault of the node today. scan finds that, and the remarks, by itself.
		if _, isOnNode := reportedRule(result.Rule); !isOnNode || result.OnlyBeforeUpgrade || result.IsRemark {
			continue
		}
		field := text.Line(result.Field)
		report.Findings = append(report.Findings, facts.ReportedFinding{
			Rule: result.Rule, Level: string(result.Level), Field: field, KeyOf: result.KeyOf,
			ConfigDigest: host.ConfigDigest(result.info, field, snapshot.Stored()),
			Problem:      text.Clip(text.Line(result.Problem), maxProblemBytes),
			Files:        slices.DeleteFunc(slices.Clone(result.Files), func(file string) bool { return text.Line(file) != file }),
			StopsUpgrade: result.Consequence.BlocksUpgrade(),
			StopsJoin:    result.Consequence.Has(rule.StopsJoin),
			FromMinor:    result.FromMinor,
		})
		report.Cut = report.Cut || result.Omitted > 0
	}
	return report
}

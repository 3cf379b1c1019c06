package rules

import (
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/agreement"
	"github.com/certlatch/certlatch/pkg/rules/internal/host"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// EvaluateNodeFiles runs the checks of a control-plane node on what was read there.
func EvaluateNodeFiles(policy Policy, snapshot *node.Snapshot, now time.Time) Assessment {
	e, judged := newEvaluation(policy, snapshot.Facts, now), &host.Node{Snapshot: snapshot}
	e.object, e.overrides, e.env.UpgradeTo = Ref{Name: "node"}, snapshot.Overrides, snapshot.UpgradeTo
	e.setGate(snapshot.Stored(), snapshot.Stored(), snapshot.StoredWritten)
	results := slices.Concat(
		run(e, nodeRules, nil, judged),
		e.metByUpgrade(snapshot.Stored(), snapshot.UpgradeTo),
		run(e, aheadOnNodes, nil, judged),
		run(e, agreement.OnTheTarget(), nil, &agreement.Cluster{Config: snapshot.Config}))
	return Assessment{
		results.withSiblingOverrides().planned(snapshot.Facts, now),
		slices.Concat(judged.NotChecked(), releaseNotChecked(snapshot.Config, snapshot.UpgradeTo)),
	}
}

// Report returns what a node has to say, with these results of EvaluateNodeFiles as its findings.
func Report(snapshot *node.Snapshot, results Results, now time.Time) facts.Report {
	const maxProblemBytes = 500
	report := (&host.Node{Snapshot: snapshot}).Report(now)
	for _, result := range results.Capped() {
		// What only a coming upgrade would meet is no fault of the node today.
		if _, isOnNode := reportedRule(result.Rule); !isOnNode {
			continue
		}
		field := text.Line(result.Field)
		report.Findings = append(report.Findings, facts.ReportedFinding{
			Rule: result.Rule, Level: string(result.Level), Field: field, ConfigDigest: host.ConfigDigest(result.info, field, snapshot.Stored()),
			Problem: text.Clip(text.Line(result.Problem), maxProblemBytes), KeyOf: result.KeyOf,
			Files: slices.DeleteFunc(slices.Clone(result.Files), func(file string) bool { return text.Line(file) != file }), StopsUpgrade: result.Consequence.BlocksUpgrade(),
		})
		report.Cut = report.Cut || result.Omitted > 0
	}
	return report
}

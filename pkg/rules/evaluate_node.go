package rules

import (
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/host"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// EvaluateNodeFiles runs the checks of a control-plane node on what was read there.
func EvaluateNodeFiles(policy Policy, snapshot *node.Snapshot, now time.Time) Assessment {
	e, judged := newEvaluation(policy, snapshot.Facts, now), &host.Node{Snapshot: snapshot}
	e.object, e.overrides = Ref{Name: "node"}, snapshot.Overrides
	results := slices.Concat(
		e.gate(snapshot.Config, snapshot.Config).review(run(e, nodeRules, nil, judged)),
		e.metByUpgrade(snapshot.Config, snapshot.UpgradeTo),
		run(e, []rule.Rule[*host.Node]{host.RefusedFlags()}, nil, judged))
	return Assessment{results.withSiblingOverrides(), append(judged.NotChecked(), releaseNotChecked(snapshot.Config, snapshot.UpgradeTo)...)}
}

// Report returns what a node has to say, with these results of EvaluateNodeFiles as its findings.
func Report(snapshot *node.Snapshot, results Results, now time.Time) facts.Report {
	const maxProblemBytes = 500
	report := (&host.Node{Snapshot: snapshot}).Report(now)
	for _, result := range results.Capped() {
		// What only a coming upgrade would meet is no fault of the node today.
		if result.Object.Kind != "" || result.info.NamesRelease {
			continue
		}
		field := text.Line(result.Field)
		report.Findings = append(report.Findings, facts.ReportedFinding{
			Rule: result.Rule, Level: string(result.Action), Field: field, ConfigDigest: host.ConfigDigest(result.info, field, snapshot.Config),
			Problem: text.Clip(text.Line(result.Problem), maxProblemBytes), KeyOf: result.KeyOf,
		})
		report.Cut = report.Cut || result.Omitted > 0
	}
	return report
}

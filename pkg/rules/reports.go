package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/host"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// FindingsThatHold returns those in a report whose part of kubeadm-config, which may be nil, is as the node saw it.
func FindingsThatHold(report *facts.Report, stored *Object) []facts.ReportedFinding {
	return slices.DeleteFunc(slices.Clone(report.Findings), func(f facts.ReportedFinding) bool { return !holds(f, stored.config()) })
}

// holds is always true for a rule that only a newer reporter knows.
func holds(f facts.ReportedFinding, config *kubeadmconfig.Config) bool {
	info, isKnown := reportedRule(f.Rule)
	return !isKnown || host.Holds(info, f, config)
}

// reportedRule makes one up for an ID that it does not know, which may be any text.
func reportedRule(id string) (info rule.Info, isKnown bool) {
	if i := slices.IndexFunc(nodeRules, func(r rule.Rule[*host.Node]) bool { return r.ID == id }); i >= 0 {
		return nodeRules[i].Info, true
	}
	return rule.Info{ID: text.Show(text.Clip(id, 60)), Summary: "The node reports a finding of a rule that this certlatch does not know."}, false
}

// ReportIsOverdue reports whether a control-plane node should have published by now. One that never has is
// overdue only while another's reporter runs, as the agent does on all or none.
func ReportIsOverdue(server facts.Server, known facts.Facts, now time.Time) bool {
	if server.Report != nil {
		return server.Report.OverdueAt(now)
	}
	return slices.ContainsFunc(known.ControlPlane(), func(other facts.Server) bool {
		return other.Report != nil && other.Report.IntervalSeconds > 0 && !other.Report.OverdueAt(now)
	})
}

// reported returns the findings that hold in a server's report, under the policy. There are none if the report does not count.
func (e *evaluation) reported(server facts.Server, stored *Object) (results Results) {
	if !server.Report.CountsAt(e.env.Now) {
		return nil
	}
	for _, f := range FindingsThatHold(server.Report, stored) {
		info, _ := reportedRule(f.Rule)
		finding := rule.Finding{
			Level: cmp.Or(e.policy.Rules[f.Rule], rule.Level(f.Level)), Field: f.Field, KeyOf: f.KeyOf, Nodes: []string{server.Name},
			Problem: cmp.Or(f.Problem, info.Summary) + e.env.Facts.NoteOnDownNodes(server.Name),
			Plans:   remedy.FirstOf(remedy.CheckThatNode), Files: f.Files, FromMinor: f.FromMinor,
		}
		if f.StopsUpgrade {
			finding.Consequence |= rule.StopsUpgrade
		}
		if f.StopsJoin {
			finding.Consequence |= rule.StopsJoin
		}
		// Release 0.2.0 did not say which findings are one problem.
		if f.Problem == "" && f.Field == kubeadmconfig.KeyFileField {
			finding.KeyOf = kubeadmconfig.CertFileField
		}
		// A report may hold any text as its level.
		if finding.Level == rule.Deny || finding.Level == rule.Warn {
			results = append(results, Result{Finding: finding, Rule: info.ID, info: info, Object: e.object, Action: e.actionFor(f.Rule, finding)})
		}
	}
	return results
}

// markConfirmations marks a node's finding that it lacks the very file for which kubeadm-config is denied.
func (results Results) markConfirmations(onStored Results) {
	for i, result := range results {
		results[i].ConfirmsStored = result.info.LacksFile && slices.ContainsFunc(onStored, func(stored Result) bool {
			return stored.Action == Deny && stored.Field == result.Field && stored.info.LacksFile
		})
	}
}

// observed runs the rules of a node on what the API and the server itself show of it. What the node said too is said once.
func (e *evaluation) observed(server facts.Server, stored *Object, said Results) Results {
	config := stored.config()
	if config == nil || !config.Decoded || len(config.Fatal) > 0 {
		return said
	}
	seen := &host.Node{Snapshot: node.Observed(config, server, e.env.Facts, e.env.UpgradeTo, e.env.Now)}
	alreadySaid := len(said)
	for _, r := range run(e, slices.Concat(nodeRules, aheadOnNodes), nil, seen) {
		r.Nodes = []string{server.Name}
		i := slices.IndexFunc(said[:alreadySaid], func(other Result) bool { return other.Rule == r.Rule && other.Field == r.Field })
		switch {
		case i < 0:
			said = append(said, r)
		case r.Action == Deny && said[i].Action != Deny:
			said[i] = r
		case said[i].Object != thisNode && (r.Action == Deny || said[i].Action != Deny):
			// What was seen just now is fresher than a report.
			said[i] = r
		}
	}
	return said
}

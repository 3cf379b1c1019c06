package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// gap is something that a node's report does not tell. reason starts with a verb, for one node.
type gap struct{ reason, remedy string }

const publishThere = "Run there: sudo certlatch preflight --publish"

var kubeletsCertificate = gap{reason: "reports without the kubelet's certificate, which the node agent cannot see"}

// gapsInReports lists what the control-plane nodes' reports leave open, once for all nodes that leave the same.
func gapsInReports(known facts.Facts, stored *Object, now time.Time) []rule.NotChecked {
	nodes := map[gap][]string{}
	for _, server := range known.ControlPlane() {
		for _, g := range gapsIn(server.Report, stored, now) {
			nodes[g] = append(nodes[g], server.Name)
		}
	}
	var entries []rule.NotChecked
	for _, g := range slices.SortedFunc(maps.Keys(nodes), func(a, b gap) int { return strings.Compare(a.reason, b.reason) }) {
		subject := text.List(nodes[g])
		if len(nodes[g]) > 1 {
			subject = "Each of " + subject
		}
		entries = append(entries, rule.NotChecked{Subject: strings.Join(nodes[g], ", "), Reason: subject + " " + g.reason + ".", Remedy: g.remedy, IsInAnswer: true})
	}
	return entries
}

func gapsIn(report *facts.Report, stored *Object, now time.Time) []gap {
	switch {
	case report == nil:
		return []gap{{"has published no report, so its files and etcd's members were not checked", publishThere}}
	case !report.CountsAt(now):
		return []gap{{"has a report that is too old, or dated in the future", publishThere}}
	}
	var gaps []gap
	if report.OverdueAt(now) {
		gaps = append(gaps, gap{"should have published a newer report by now", publishThere})
	}
	if len(FindingsThatHold(report, stored)) < len(report.Findings) {
		gaps = append(gaps, gap{"reported findings about settings that have changed since", publishThere})
	}
	if report.Cut || report.IsPartial() {
		gaps = append(gaps, gap{"could not list everything in its report", "Run there: sudo certlatch preflight"})
	}
	if report.Keys == nil && !report.Cut {
		gaps = append(gaps, gap{"reports no keys, so they were not compared with the other nodes'", "With certlatch 0.3.0 or newer, run there: sudo certlatch preflight --publish"})
	}
	if slices.Equal(report.Unseen, []string{node.RotatedKubeletPair}) {
		gaps = append(gaps, kubeletsCertificate)
	} else if len(report.Unseen) > 0 {
		gaps = append(gaps, gap{fmt.Sprintf("reports that it could not read %s", text.List(report.Unseen)), "Run there: sudo certlatch preflight"})
	}
	return gaps
}

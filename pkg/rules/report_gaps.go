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

// gap is something that a node's report does not tell. reason follows the words "The last report from NODE".
type gap struct{ reason, remedy string }

const publishThere = "Run there: sudo certlatch preflight --publish"

var (
	noReport            = gap{remedy: publishThere}
	kubeletsCertificate = gap{reason: "leaves out the kubelet's certificate, which the node agent cannot see"}
)

func (g gap) sentence(nodes []string) string {
	if g == noReport {
		return "There is no report from " + text.List(nodes) + ", so the files there and etcd's members were not checked."
	}
	return "The last report from " + text.List(nodes) + " " + g.reason + "."
}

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
		entries = append(entries, rule.NotChecked{Subject: strings.Join(nodes[g], ", "), Reason: g.sentence(nodes[g]), Remedy: g.remedy, IsInAnswer: true})
	}
	return entries
}

func gapsIn(report *facts.Report, stored *Object, now time.Time) []gap {
	switch {
	case report == nil:
		return []gap{noReport}
	case !report.CountsAt(now):
		return []gap{{"is too old, or dated in the future", publishThere}}
	}
	var gaps []gap
	if report.OverdueAt(now) {
		gaps = append(gaps, gap{"should have been replaced by now", publishThere})
	}
	if len(FindingsThatHold(report, stored)) < len(report.Findings) {
		gaps = append(gaps, gap{"has findings about settings that have changed since", publishThere})
	}
	if report.Cut || report.IsPartial() {
		gaps = append(gaps, gap{"could not list everything", "Run there: sudo certlatch preflight"})
	}
	if report.Keys == nil && !report.Cut {
		gaps = append(gaps, gap{"has no keys, so they were not compared with the other nodes'", "With certlatch 0.3.0 or newer, run there: sudo certlatch preflight --publish"})
	}
	if slices.Equal(report.Unseen, []string{node.RotatedKubeletPair}) {
		gaps = append(gaps, kubeletsCertificate)
	} else if len(report.Unseen) > 0 {
		gaps = append(gaps, gap{fmt.Sprintf("says that %s could not be read", text.List(report.Unseen)), "Run there: sudo certlatch preflight"})
	}
	return gaps
}

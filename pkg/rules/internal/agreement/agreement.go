// Package agreement holds the rules that compare a cluster's servers with each other.
package agreement

import (
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Rules returns the rules, in the order in which their findings are reported.
func Rules() []rule.Rule[*Cluster] {
	return []rule.Rule[*Cluster]{
		serverKeysDiffer,
		serverSettingsDiffer,
		clusterInfoStale,
		restartPending,
	}
}

// Cluster is what these rules read besides the facts. Either field may be nil.
type Cluster struct {
	Config *kubeadmconfig.Config
	// APIServersStarted is when each node's API server last started.
	APIServersStarted map[string]time.Time
}

// NotChecked says what these rules cannot compare.
func NotChecked(known facts.Facts, now time.Time) []rule.NotChecked {
	return slices.Concat(secretsNotCompared(withKeys(known, now)), settingsNotShown(known))
}

// withKeys returns the control-plane nodes whose current report has their keys.
func withKeys(known facts.Facts, now time.Time) []facts.Server {
	return slices.DeleteFunc(slices.Clone(known.ControlPlane()), func(node facts.Server) bool {
		return !node.Report.CountsAt(now) || node.Report.Keys == nil
	})
}

func namesOf(nodes []facts.Server) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// groupBy puts the nodes that say the same together, the largest group first. Comparing groups keeps the work linear.
func groupBy(nodes []facts.Server, says func(facts.Server) string) [][]facts.Server {
	var groups [][]facts.Server
	position := map[string]int{}
	for _, node := range nodes {
		said := says(node)
		if _, seen := position[said]; !seen {
			position[said] = len(groups)
			groups = append(groups, nil)
		}
		groups[position[said]] = append(groups[position[said]], node)
	}
	slices.SortStableFunc(groups, func(a, b []facts.Server) int { return len(b) - len(a) })
	return groups
}

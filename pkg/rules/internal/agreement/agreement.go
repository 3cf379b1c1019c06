// Package agreement holds the rules that compare a cluster's servers with each other.
package agreement

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Rules returns the rules, in the order in which their findings are reported.
func Rules() []rule.Rule[*Cluster] {
	return []rule.Rule[*Cluster]{
		serverDown,
		versionsApart,
		upgradeHazard,
		kubeadmNeeds,
		writeRefused,
		serverKeysDiffer,
		serverSettingsDiffer,
		clusterInfoStale,
		restartPending,
	}
}

// Cluster is what these rules read besides the facts.
type Cluster struct {
	// Config is nil where there is no kubeadm-config.
	Config *kubeadmconfig.Config
}

func (c *Cluster) isReadable() bool {
	return c.Config != nil && c.Config.Decoded && len(c.Config.Fatal) == 0
}

func (c *Cluster) isStacked() bool { return c.isReadable() && c.Config.External == nil }

// NotChecked says what these rules cannot compare.
func NotChecked(known facts.Facts, now time.Time) []rule.NotChecked {
	return slices.Concat(notAsked(known), secretsNotCompared(withKeys(known, now)), settingsNotShown(known))
}

// withKeys returns the control-plane nodes whose current report has their keys.
func withKeys(known facts.Facts, now time.Time) []facts.Server {
	return where(known.ControlPlane(), func(server facts.Server) bool { return server.KeysAt(now) != nil })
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

func where(servers []facts.Server, keep func(facts.Server) bool) []facts.Server {
	return slices.DeleteFunc(slices.Clone(servers), func(server facts.Server) bool { return !keep(server) })
}

// warning is a finding on some nodes.
func warning(field string, nodes []string, problem string, steps ...remedy.Step) rule.Finding {
	return rule.Finding{Level: rule.Warn, Field: field, Value: strings.Join(nodes, ","), Nodes: nodes, Problem: problem, Plans: remedy.FirstOf(steps...)}
}

// notAsked has one entry for each reason why servers gave no answer, or only a part of it.
func notAsked(known facts.Facts) (entries []rule.NotChecked) {
	failed := where(known.ControlPlane(), func(server facts.Server) bool { return server.Answer != nil && server.Answer.Failure != "" })
	for _, group := range groupBy(failed, func(server facts.Server) string { return server.Answer.Failure }) {
		names := namesOf(group)
		entries = append(entries, rule.NotChecked{
			Subject: strings.Join(names, ", "), IsInAnswer: true,
			Reason: fmt.Sprintf("Could not ask the API server on %s: %s.", text.List(names), group[0].Answer.Failure),
		})
	}
	return entries
}

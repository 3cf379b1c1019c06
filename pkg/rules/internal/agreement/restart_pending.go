package agreement

import (
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var restartPending = rule.Rule[*Cluster]{
	Info: rule.Info{
		ID:      "restart-pending",
		Levels:  []rule.Level{rule.Warn},
		Summary: "A token or encryption key changed on a node after its API server started.",
		Doc: `The API server reads those files only when it starts, so what runs there is not what was checked. Only scan reports
this, because it needs the API servers' pods.`,
		Needs: []facts.Evidence{facts.Pods},
	},
	State: func(c *Cluster, env rule.Env) []rule.Finding {
		var pending []string
		for _, node := range withKeys(env.Facts, env.Now) {
			// Both times are whole seconds, and come from the node's own clock.
			if started, known := c.APIServersStarted[node.Name]; known && node.Report.Keys.Changed.Sub(started) >= time.Second {
				pending = append(pending, node.Name)
			}
		}
		if len(pending) == 0 {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Warn, Field: "kube-apiserver", Value: strings.Join(pending, ","), Nodes: pending,
			Problem: "A token or encryption key changed on " + text.List(pending) + " after the API server started there, so it still runs with the old keys." +
				env.Facts.NoteOnDownNodes(pending...),
			Advice: "If no other finding speaks against the new keys, restart the API server there, one node at a time. After a new token key, restart the controller manager too.",
		}}
	},
}

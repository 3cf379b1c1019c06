package agreement

import (
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var restartPending = rule.Rule[*Cluster]{
	Info: rule.Info{
		ID:      "restart-pending",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "A token key, an encryption key or a component's kubeconfig changed on a node after the component started.",
		Doc: `Those files are read only at the start, so what runs there is not what was checked. A renewed kubeconfig does not help
until then: the old certificate runs out while the pod stays ready.

It is a denial if the file no longer has the key with which the running API server encrypts. A restart, and so an upgrade, would then
lose the last copy of that key.`,
		Needs: []facts.Evidence{facts.Pods},
	},
	State: func(_ *Cluster, env rule.Env) (findings []rule.Finding) {
		nodes := withKeys(env.Facts, env.Now)
		wouldLose := func(node facts.Server) bool {
			lost, _ := node.KeyLostByRestart()
			return lost != ""
		}
		if names := namesOf(where(nodes, wouldLose)); len(names) > 0 {
			lost := warning(encryptionField, names, "The API server on "+text.List(names)+" encrypts with a key that its file no longer has.", remedy.KeepServerRunning)
			lost.Level, lost.Files = rule.Deny, []string{facts.EncryptionField}
			findings = append(findings, lost)
		}
		for _, component := range kubernetesComponents {
			pending := namesOf(where(nodes, func(node facts.Server) bool {
				changed, started := node.Report.Keys.Kubeconfigs[component], node.Pods[component].Started
				if component == kubeadmconfig.APIServer && !wouldLose(node) {
					changed = node.Report.Keys.Changed
				}
				// Both times are whole seconds, and come from the node's own clock.
				return !started.IsZero() && changed.Sub(started) >= time.Second
			}))
			problem := "Its kubeconfig changed on " + text.List(pending) + " after it started there, so it still runs with the old certificate."
			if component == kubeadmconfig.APIServer {
				problem = "A token or encryption key changed on " + text.List(pending) + " after the API server started there, so it still runs with the old keys."
			}
			if len(pending) > 0 {
				finding := warning(component, pending, problem+env.Facts.NoteOnDownNodes(pending...))
				findings = append(findings, finding)
			}
		}
		return findings
	},
}

var kubernetesComponents = []string{kubeadmconfig.APIServer, kubeadmconfig.ControllerManager, kubeadmconfig.Scheduler}

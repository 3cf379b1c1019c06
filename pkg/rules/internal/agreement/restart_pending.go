package agreement

import (
	"maps"
	"slices"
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
		Summary: "A token key, an encryption key or a component's client certificate changed on a node after the component started.",
		Doc: `Components read those files only when they start, so what runs is not what is on disk. A renewed kubeconfig does not help
until then: the old certificate expires while the pod stays ready. The first page below says how to restart a static pod.

If it is the encryption file that changed, the running API server may hold the last copy of a key, and a restart or an
upgrade would lose what was encrypted with it. That is a denial if an earlier report shows the key, and otherwise a
warning. Compare the file with a backup or with another node's, and make sure that it has every old key under its old
name. If one is lost, save the objects through that server while it runs. This file holds them in plain text:

    (umask 077 && kubectl --server https://ADDRESS:6443 get secrets --all-namespaces -o json >secrets.json)

- Manual certificate renewal: https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-certs/#manual-certificate-renewal
- Rotate a decryption key: https://kubernetes.io/docs/tasks/administer-cluster/encrypt-data/#rotating-a-decryption-key`,
		Needs: []facts.Evidence{facts.Pods, facts.NodeFiles},
	},
	State: func(_ *Cluster, env rule.Env) []rule.Finding { return pendingOn(withKeys(env.Facts, env.Now), env) },
}

// PendingOn is restart-pending for one server alone.
func PendingOn(server facts.Server) rule.Rule[*Cluster] {
	return rule.Rule[*Cluster]{Info: restartPending.Info, State: func(_ *Cluster, env rule.Env) []rule.Finding {
		if server.KeysAt(env.Now) == nil {
			return nil
		}
		return pendingOn([]facts.Server{server}, env)
	}}
}

var kubernetesComponents = []string{kubeadmconfig.APIServer, kubeadmconfig.ControllerManager, kubeadmconfig.Scheduler}

func pendingOn(nodes []facts.Server, env rule.Env) (findings []rule.Finding) {
	var losing, mayLose []string
	pending := map[string][]string{}
	for _, node := range nodes {
		lost, isAtRisk := node.KeyLostByRestart()
		switch {
		case lost != "":
			losing = append(losing, node.Name)
		case isAtRisk:
			mayLose = append(mayLose, node.Name)
		}
		for _, component := range kubernetesComponents {
			changed, started := node.Report.Keys.Kubeconfigs[component], node.Pods[component].Started
			if component == kubeadmconfig.APIServer && !isAtRisk {
				changed = node.Report.Keys.Changed
			}
			// Both times are whole seconds, and come from the node's own clock.
			if !started.IsZero() && changed.Sub(started) >= time.Second {
				pending[component] = append(pending[component], node.Name)
			}
		}
	}

	if losing != nil {
		finding := warning(encryptionField, losing, "The API server on "+text.List(losing)+" encrypts with a key that its file no longer has. "+
			"After a restart it could not read what was encrypted with it.", remedy.KeepServerRunning)
		finding.Level, finding.Consequence = rule.Deny, rule.LosesData
		findings = append(findings, finding)
	}
	if mayLose != nil {
		findings = append(findings, warning("encryption file", mayLose, "It changed on "+text.List(mayLose)+" after the API server started, "+
			"and no report shows which keys it had then. A restart may lose a key.", remedy.KeepServerRunning))
	}
	for _, component := range slices.Sorted(maps.Keys(pending)) {
		names := pending[component]
		problem := "On " + text.List(names) + " this pod started before the certificate in its kubeconfig changed. " +
			"Until its next start it uses the old one, and fails when that expires."
		if component == kubeadmconfig.APIServer {
			problem = "The service account keys or the encryption keys changed on " + text.List(names) + " after this pod started. " +
				"Until its next start it still runs with the old keys, and fails on a token or a Secret that was made with a new one."
		}
		findings = append(findings, warning(component, names, problem+env.Facts.NoteOnDownNodes(names...)))
	}
	return findings
}

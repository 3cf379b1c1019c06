package kubeadm

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var nodeSpecificAddress = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "node-specific-address",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "One node's name or address is in an argument that every control-plane node gets.",
		Doc: `The next node to join or upgrade would listen on, or announce, another node's address. The rule reads name,
initial-cluster and the *-urls of etcd.local, and the other components' advertise-address and bind-address.
With one control-plane node it only warns.

Remove the argument, and kubeadm fills in each node's own value. Per-node values belong in patches:

- Persisting control plane component reconfiguration: https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-reconfigure/#persisting-control-plane-component-reconfiguration`,
		Needs: []facts.Evidence{facts.Nodes},
	},
	State: state(func(config *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		level, consequence := rule.Deny, rule.StopsUpgrade|rule.StopsJoin
		if len(env.Facts.ControlPlane()) == 1 {
			level, consequence = rule.Warn, rule.StopsJoin
		}
		var findings []rule.Finding
		for _, arg := range addressArgs(config) {
			if nodes := nodesIn(arg.Value, env.Facts); len(nodes) > 0 {
				findings = append(findings, rule.Finding{
					Level: level, Field: arg.Field, Value: arg.Value, Consequence: consequence,
					Problem: fmt.Sprintf("%s points at %s, but every control-plane node that joins or upgrades "+
						"would take it as its own.",
						text.Show(arg.Value), text.List(nodes)),
					Plans: remedy.FirstOf(remedy.RemoveArguments(config, componentOf(arg), arg.Name), remedy.Patches),
				})
			}
		}
		return findings
	}),
}

func addressArgs(config *kubeadmconfig.Config) kubeadmconfig.Args {
	ofComponent := func(name string) bool { return name == "advertise-address" || name == "bind-address" }
	return slices.Concat(
		config.LocalEtcd.Where(func(name string) bool {
			return name == "name" || name == "initial-cluster" || strings.HasSuffix(name, "-urls")
		}),
		config.APIServer.Where(ofComponent),
		config.ControllerManager.Where(ofComponent),
		config.Scheduler.Where(ofComponent))
}

// nodesIn returns the Nodes that a list of names, URLs or name=URL entries mentions.
func nodesIn(value string, known facts.Facts) []string {
	nodes := sets.New[string]()
	for entry := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == '=' }) {
		host := hostname.Of(entry)
		if node := known.NodeAt(host); node != "" && identifiesHost(host) {
			nodes.Insert(node)
		}
	}
	return sets.List(nodes)
}

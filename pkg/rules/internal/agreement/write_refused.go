package agreement

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var writeRefused = rule.Rule[*Cluster]{
	Info: rule.Info{
		ID:      "write-refused",
		Levels:  []rule.Level{rule.Warn},
		Summary: "With --to: an admission webhook or policy refuses one of the writes that kubeadm upgrade makes.",
		Doc: `An upgrade writes kubeadm-config, kubelet-config and its Node, and waits for the kubelet to create new mirror pods.
If admission refuses one of those, kubeadm fails after it has replaced pods, and its own dry run does not notice. So
certlatch sends each write as a server-side dry run, the pods in their node's name. Nothing is stored. To find the one named:

    kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations,validatingadmissionpolicies

It has to work, or to exempt kube-system and the group system:nodes. If a webhook takes no dry runs, or the user may
not impersonate a node, the question is "not seen".

- Limit the scope of each webhook: https://kubernetes.io/docs/concepts/cluster-administration/admission-webhooks-good-practices/#webhook-limit-scope`,
		Needs: []facts.Evidence{facts.DryRuns, facts.Nodes, facts.Pods, facts.KubeletSettings},
	},
	State: func(_ *Cluster, env rule.Env) (findings []rule.Finding) {
		byCause := map[string][]facts.Refusal{}
		for _, refusal := range env.Facts.Running().Refusals {
			byCause[refusal.By] = append(byCause[refusal.By], refusal)
		}
		for _, cause := range slices.Sorted(maps.Keys(byCause)) {
			findings = append(findings, refusedBy(cause, byCause[cause]))
		}
		return findings
	},
}

func refusedBy(cause string, refusals []facts.Refusal) rule.Finding {
	objects, nodes := sets.New[string](), sets.New[string]()
	for _, refusal := range refusals {
		objects.Insert(refusal.Object)
		nodes.Insert(refusal.Node)
	}
	const maxMessageBytes = 300
	problem := fmt.Sprintf("Because of it, a dry run of writing %s failed, so kubeadm upgrade would fail half way. The API server said: %s",
		text.Join(sets.List(objects)), text.Clip(text.Line(refusals[0].Message), maxMessageBytes))
	finding := warning(text.Line(cause), sets.List(nodes.Delete("")), strings.TrimSuffix(problem, ".")+".")
	finding.Consequence = rule.StopsUpgrade
	return finding
}

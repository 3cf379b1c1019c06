package host

import (
	"maps"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var manifestShadowed = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "manifest-shadowed",
		Levels:  []rule.Level{rule.Warn},
		Summary: "Another file in the manifests folder defines the same pod.",
		Doc: `The kubelet reads every file in /etc/kubernetes/manifests whose name has no leading dot, so kube-apiserver.yaml.bak can
win over the real manifest. kubeadm upgrade then waits in vain, or reports success while the old pod runs on. A copy
belongs outside that folder. Compare the two first: if the copy was in use, the pod restarts with the other one.

- Filesystem-hosted static Pod manifest: https://kubernetes.io/docs/tasks/configure-pod-container/static-pod/#configuration-files`,
		Needs: []facts.Evidence{facts.NodeFiles}, Alert: rule.OnNode, OutlastsEdits: true,
	},
	State: func(s *Node, _ rule.Env) (findings []rule.Finding) {
		for _, component := range slices.Sorted(maps.Keys(s.Shadows)) {
			others := s.Shadows[component]
			findings = append(findings, rule.Finding{
				Level: rule.Warn, Field: component + ".yaml", Value: strings.Join(others, ","), Files: []string{node.ManifestDir + component + ".yaml"},
				Problem:     text.List(others) + text.ByCount(others, " defines", " define") + " the same pod, so the kubelet may ignore what an upgrade writes.",
				Consequence: rule.StopsUpgrade,
			})
		}
		return findings
	},
}

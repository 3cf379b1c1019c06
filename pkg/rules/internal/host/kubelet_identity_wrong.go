package host

import (
	"fmt"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var kubeletIdentityWrong = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "kubelet-identity-wrong",
		Levels:  []rule.Level{rule.Deny},
		Summary: "kubelet.conf holds an identity that is no node's, or another node's.",
		Doc: `kubeadm takes the node's name from kubelet.conf, so an upgrade fails, or uses another node's settings. The usual
causes are a copy of admin.conf, and a copy from another node. The rule is silent if the host name, the API server's
certificate and kubelet.conf agree. To see who the kubelet is:

    kubectl --kubeconfig /etc/kubernetes/kubelet.conf auth whoami

- Kubelet client certificate rotation fails: https://kubernetes.io/docs/setup/production-environment/tools/kubeadm/troubleshooting-kubeadm/#kubelet-client-cert`,
		Needs: []facts.Evidence{facts.KubeletFiles}, OutlastsEdits: true,
	},
	State: func(s *Node, _ rule.Env) []rule.Finding {
		subject, name := s.KubeletIdentity()
		own, source := s.OwnName()
		if own == "" {
			own, source = s.NodeName, "--node"
		}
		var problem string
		switch {
		case subject == "":
			return nil
		case name == "":
			problem = fmt.Sprintf("The kubelet logs in as %s, which is no node's identity, so kubeadm upgrade would fail here.", text.Show(subject))
		case own != "" && !strings.EqualFold(own, name):
			problem = fmt.Sprintf("The kubelet logs in as the node %s, but this node is %s (from %s). "+
				"kubeadm upgrade would look for the Node %[1]s, and fail or use that one's settings.", text.Show(name), text.Show(own), source)
		default:
			return nil
		}
		c := s.CredentialIn(node.KubeletKubeconfig)
		return []rule.Finding{{Level: rule.Deny, Field: c.Field, Value: subject, Problem: problem, Consequence: rule.StopsUpgrade}}
	},
}

package node

import (
	"fmt"
	"path"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var kubeletIdentityWrong = rule.Rule[*Snapshot]{
	Info: rule.Info{
		ID:      "kubelet-identity-wrong",
		Levels:  []rule.Level{rule.Deny},
		Summary: "kubelet.conf holds an identity that is no node's, or another node's.",
		Doc: `kubeadm takes the node's name from this file, so an upgrade fails, or uses another node's settings. The usual causes are a
copy of admin.conf, and a copy from another node. The host name plays no part, because a Node may be called otherwise. The name
is compared with the Node that has this node's address, and with the node's own files.`,
	},
	State: func(s *Snapshot, _ rule.Env) []rule.Finding {
		subject, name := s.kubeletIdentity()
		w, isContradicted := s.contradiction(name)
		var problem string
		switch {
		case subject == "":
			return nil
		case name == "":
			problem = fmt.Sprintf("The kubelet logs in as %s, which is no node's identity, so kubeadm upgrade would fail here.", text.Show(subject))
		case isContradicted:
			problem = fmt.Sprintf("The kubelet logs in as the node %s, but this node is %s, according to %s.", text.Show(name), text.List(w.names), w.source)
		default:
			return nil
		}

		_, made := s.userOf(KubeletKubeconfig)
		finding := rule.Finding{
			Level: rule.Deny, Field: path.Base(KubeletKubeconfig), Value: subject, Problem: problem,
			Advice: "Make it again with these commands, which keep the old one as a backup. " + restartKubelet, Commands: s.remake(made, "", "", nil),
		}
		if finding.Commands == "" {
			finding.Advice = "Give the kubelet a certificate for system:node: and this node's name, in the group system:nodes. " + restartKubelet
		}
		return []rule.Finding{finding}
	},
}

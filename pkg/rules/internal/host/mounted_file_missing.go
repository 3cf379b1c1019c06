package host

import (
	"fmt"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var mountedFileMissing = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "mounted-file-missing",
		Levels:  []rule.Level{rule.Deny},
		Summary: "An input file that a stored argument names is missing on this node.",
		Doc: `Neither kubeadm join nor an upgrade copies an encryption, audit or OIDC file, so a node that was added later often
lacks it, and the component exits. A join then hangs, and leaves a voting etcd member behind, so run preflight on a
machine before it joins. The file must be the same as on the other control-plane nodes. Do not generate a new
encryption key for one node.

- Reconfigure other control plane hosts: https://kubernetes.io/docs/tasks/administer-cluster/encrypt-data/#api-server-config-update-more`,
		Needs: []facts.Evidence{facts.NodeFiles},
		RestsOn: func(field string, config *kubeadmconfig.Config) []kubeadmconfig.Setting {
			return atField(config.MountedFiles(), field)
		},
	},
	State: func(s *Node, _ rule.Env) (findings []rule.Finding) {
		consequence, after := rule.StopsUpgrade, "an upgrade"
		if s.IsJoining() {
			consequence, after = rule.StopsJoin, "the join"
		}
		for _, file := range s.Config.MountedFiles() {
			if s.isLacking(file.Value) {
				findings = append(findings, rule.Finding{
					Level: rule.Deny, Field: file.Field, Value: file.Value, Files: []string{file.Value}, Consequence: consequence,
					Problem: fmt.Sprintf("%s %s, so after %s the pod with this argument would not start here.", text.Show(file.Value), s.Files[file.Value].Absence, after),
				})
			}
		}
		return findings
	},
}

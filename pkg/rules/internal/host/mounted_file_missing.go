package host

import (
	"fmt"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var mountedFileMissing = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "mounted-file-missing",
		Levels:  []rule.Level{rule.Deny},
		Summary: "An input file that a stored argument names is missing on this node.",
		Doc: `Neither kubeadm join nor an upgrade copies an encryption, audit or OIDC file, so a node that was added later often
lacks it. The component then exits at start. The check follows the pod's mounts to the path on the node.`,
		RestsOn: func(field string, config *kubeadmconfig.Config) []kubeadmconfig.Setting {
			return atField(config.MountedFiles(), field)
		},
	},
	State: func(s *Node, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, file := range s.Config.MountedFiles() {
			if absence := s.Files[file.Value].Absence; absence != "" {
				findings = append(findings, rule.Finding{
					Level: rule.Deny, Field: file.Field, Value: file.Value,
					Problem: fmt.Sprintf("%s %s, so the pod with this argument would not start here.", text.Show(file.Value), absence),
					Files:   []string{file.Value},
				})
			}
		}
		return findings
	},
}

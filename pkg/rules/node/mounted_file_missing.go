package node

import (
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var mountedFileMissing = rule.Rule[*Snapshot]{
	Info: rule.Info{
		ID:      "mounted-file-missing",
		Levels:  []rule.Level{rule.Deny},
		Summary: "An input file that a stored argument names is missing on this node.",
		Doc: `Neither kubeadm join nor an upgrade copies an encryption, audit or OIDC file, so a node that was added later often
lacks it. The component then exits at start. The check follows the pod's mounts to the path on the node.`,
	},
	State: func(s *Snapshot, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, file := range s.MountedFiles() {
			if absence := s.Files[file.Value].Absence; absence != "" {
				findings = append(findings, rule.Finding{
					Level: rule.Deny, Field: file.Field, Value: file.Value,
					Problem: fmt.Sprintf("%s %s, so the pod with this argument would not start here.", text.Show(file.Value), absence),
					Advice:  "Copy it from a node that has it.",
				})
			}
		}
		return findings
	},
}

// MountedFiles returns where this node must have the input files that the stored arguments name, but for etcd's.
func (s *Snapshot) MountedFiles() []Setting { return mountedFiles(s.Config) }

func mountedFiles(config *Config) []Setting {
	var files []Setting
	etcdFiles := config.Files()
	for _, component := range config.Components() {
		for _, arg := range component.InputFiles() {
			onHost, mounted := component.OnHost(arg.Value)
			if mounted && !slices.ContainsFunc(etcdFiles, func(file Setting) bool { return file.Value == arg.Value }) {
				files = append(files, Setting{Field: arg.Field, Value: onHost})
			}
		}
	}
	return files
}

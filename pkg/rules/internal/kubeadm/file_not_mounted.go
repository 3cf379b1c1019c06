package kubeadm

import (
	"fmt"
	"path"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var fileNotMounted = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "file-not-mounted",
		Levels:  []rule.Level{rule.Warn},
		Summary: "A component's argument names an input file that no mount of its pod covers.",
		Doc: `The file can be on the node and still be out of the pod's sight, and the component then exits at start. kubeadm mounts
certificatesDir, the system's CA directories, external etcd's directories and the component's kubeconfig, and up to 1.35 the flexvolume
directory. Anything else needs an entry in extraVolumes. kubeadm's patches can add a mount too, and certlatch cannot see
those, so the rule only warns.`,
		RestsOn: func(field string, config *kubeadmconfig.Config) []kubeadmconfig.Setting {
			component, _, _ := strings.Cut(field, ".")
			return fields(component+".extraVolumes", "certificatesDir", "etcd.external.caFile", kubeadmconfig.CertFileField, kubeadmconfig.KeyFileField)(field, config)
		},
	},
	State: state(func(config *kubeadmconfig.Config, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, component := range config.Components() {
			for _, arg := range component.InputFiles() {
				if _, mounted := component.Mounts().OnHost(arg.Value); !mounted {
					findings = append(findings, rule.Finding{
						Level: rule.Warn, Field: arg.Field, Value: path.Clean(arg.Value),
						Problem: fmt.Sprintf("No mount covers %s, so %s could not open it.", text.Show(arg.Value), component.Name),
						Plans:   mount(config, component.Name, path.Clean(arg.Value)),
					})
				}
			}
		}
		return findings
	}),
}

func mount(config *kubeadmconfig.Config, component, file string) []remedy.Plan {
	// etcd has no extraVolumes.
	if component == kubeadmconfig.Etcd {
		return remedy.FirstOf(remedy.Patches)
	}
	return remedy.FirstOf(remedy.AddVolume(config, component, kubeadmconfig.Mount{Name: file, HostPath: file, MountPath: file}))
}

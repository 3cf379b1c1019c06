package kubeadm

import (
	"fmt"
	"path"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var fileNotMounted = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "file-not-mounted",
		Levels:  []rule.Level{rule.Warn},
		Summary: "A component's argument names an input file that no mount of its pod covers.",
		Doc: `The file can be on the node and still be out of the pod's sight, and the component then exits. kubeadm mounts
certificatesDir, the system's CA directories, external etcd's directories and the component's kubeconfig. Anything else
needs an entry in extraVolumes. A kubeadm patch can add a mount too, so the rule only warns. With --to it is a denial if
a running pod does not mount the file either.

- Customizing with patches: https://kubernetes.io/docs/setup/production-environment/tools/kubeadm/control-plane-flags/#patches`,
		Needs: []facts.Evidence{facts.Nodes, facts.Pods},
		RestsOn: func(field string, config *kubeadmconfig.Config) []kubeadmconfig.Setting {
			component, _, _ := strings.Cut(field, ".")
			return fields(component+".extraVolumes", "certificatesDir", "etcd.external.caFile", kubeadmconfig.CertFileField, kubeadmconfig.KeyFileField)(field, config)
		},
	},
	State: state(func(config *kubeadmconfig.Config, env rule.Env) (findings []rule.Finding) {
		for _, component := range config.Components() {
			for _, arg := range component.InputFiles() {
				if _, isMounted := component.Mounts().OnHost(arg.Value); !isMounted {
					findings = append(findings, notMounted(config, component.Name, arg, env)...)
				}
			}
		}
		return findings
	}),
}

func notMounted(config *kubeadmconfig.Config, component string, arg kubeadmconfig.Arg, env rule.Env) []rule.Finding {
	var lacking []string
	patched := 0
	for _, server := range env.Facts.ControlPlane() {
		pod := server.Pods[component]
		_, isMountedNow := pod.Mounts.OnHost(arg.Value)
		switch patches := server.PatchesAt(env.Now); {
		case patches.Mounts(component, arg.Value):
			patched++
		case pod.Exists() && (!isMountedNow || patches != nil):
			lacking = append(lacking, server.Name)
		}
	}
	if patched > 0 && patched == len(env.Facts.ControlPlane()) {
		return nil
	}
	finding := rule.Finding{
		Level: rule.Warn, Field: arg.Field, Value: path.Clean(arg.Value), Plans: mount(config, component, path.Clean(arg.Value)),
		Problem: fmt.Sprintf("No mount covers %s, so %s could not open it.", text.Show(arg.Value), component),
	}
	if lacking != nil {
		finding.Consequence = rule.StopsUpgrade
		finding.Problem += " No patch is known to mount it on " + text.List(lacking) + ", so the upgrade would fail there."
	}
	return []rule.Finding{finding}
}

func mount(config *kubeadmconfig.Config, component, file string) []remedy.Plan {
	// etcd has no extraVolumes.
	if component == kubeadmconfig.Etcd {
		return remedy.FirstOf(remedy.Patches)
	}
	return remedy.FirstOf(remedy.AddVolume(config, component, kubeadmconfig.Mount{Name: "input-file", HostPath: file, MountPath: file}))
}

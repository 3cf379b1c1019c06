package kubeadm

import (
	"fmt"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var argumentUnknown = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "argument-unknown",
		Levels:  []rule.Level{rule.Warn},
		Summary: "A component does not know a flag, feature gate or admission plugin.",
		Doc: `The component would exit at start. The cause is usually a typo, the wrong component, or a name from a later
release. The rule only warns, because a vendor's build can have more names. It is silent for etcd, and for
releases whose names certlatch does not fully know. The program lists its names:

    kube-apiserver --help

Do not upgrade before you have confirmed the name.

- Updating the ClusterConfiguration: https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-reconfigure/#updating-the-clusterconfiguration
- Configuration File (k3s): https://docs.k3s.io/installation/configuration#configuration-file
- Configuration File (RKE2): https://docs.rke2.io/install/configuration#configuration-file`,
	},
	State: state(func(config *kubeadmconfig.Config, _ rule.Env) []rule.Finding {
		minor := config.Minor()
		if _, complete := releases.Run(minor); !complete {
			return nil
		}
		var findings []rule.Finding
		for _, component := range config.Components() {
			if component.Name == kubeadmconfig.Etcd {
				continue
			}
			for _, used := range usedNames(component.Name, component.Args) {
				entry, listed := used.entryIn(component.Name)
				mayHaveIt := listed && (entry.Since <= minor || mayBeBackported(config, used, entry))
				if mayHaveIt || isMisplaced(component.Name, used) {
					continue
				}
				finding := rule.Finding{
					Level: rule.Warn, Field: used.arg.Field, Value: used.name,
					Problem: fmt.Sprintf("%s 1.%d does not have %s, so it would not start.", component.Name, minor, used),
					Plans:   remedy.FirstOf(remedy.CheckTheName),
				}
				if listed {
					finding.Problem += fmt.Sprintf(" It comes with 1.%d.", entry.Since)
				}
				if len(findings) < maxSuggestions {
					finding.Plans = remedy.FirstOf(likelyCorrection(config, component.Name, used, listed), remedy.CheckTheName)
				}
				findings = append(findings, finding)
			}
		}
		return findings
	}),
}

// maxSuggestions bounds the work on a text that is all unknown names, since each is compared with hundreds.
const maxSuggestions = 10

// Upstream patches four minors at most, and some fixes bring their gate along.
const backportReach = 4

// mayBeBackported reports whether a later release's gate could be in a patch newer than the one that was asked.
func mayBeBackported(config *kubeadmconfig.Config, used usedName, entry releases.Entry) bool {
	version := kubeadmconfig.Release(config.KubernetesVersion)
	if used.kind != releases.Gate || version == nil {
		return false
	}
	asked, _ := releases.Run(version.Minor())
	return version.Patch() > asked && entry.Since <= version.Minor()+backportReach
}

// likelyCorrection removes a name that is too new, moves a flag to the component that has it, or corrects a typo.
func likelyCorrection(config *kubeadmconfig.Config, component string, used usedName, isTooNew bool) remedy.Step {
	minor := config.Minor()
	if isTooNew {
		return rewrite(config, component, used, "")
	}
	for _, other := range config.Components() {
		entry, listed := releases.Lookup(other.Name, used.kind, used.name)
		if listed && used.kind == releases.Flag && other.Name != kubeadmconfig.Etcd && entry.Has(minor) {
			return remedy.MoveArgument(config, component, used.arg, other.Name, used.name)
		}
	}

	var names []string
	for _, entry := range releases.Entries(component, used.kind) {
		// A locked gate would be refused with one of its two values.
		if entry.Has(minor) && (!entry.LockedIn(minor) || used.setting == fmt.Sprint(entry.LockedTo)) {
			names = append(names, entry.Name)
		}
	}
	return rewrite(config, component, used, nearest(used.name, names))
}

package kubeadm

import (
	"fmt"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var featureGateMisplaced = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "feature-gate-misplaced",
		Levels:  []rule.Level{rule.Warn},
		Summary: "A feature gate of kubeadm's is given to a component, or the reverse.",
		Doc: `featureGates takes only kubeadm's own gates, and passes none on. A component takes its gates in the argument
feature-gates, and exits on an unknown one. kubeadm lists its own:

    kubeadm init --help

Do not move a gate to a component that lacks it.

- Updating the ClusterConfiguration: https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-reconfigure/#updating-the-clusterconfiguration`,
	},
	State: state(func(config *kubeadmconfig.Config, _ rule.Env) []rule.Finding {
		return append(gatesWronglyGivenToKubeadm(config), gatesWronglyGivenToComponents(config)...)
	}),
}

func gatesWronglyGivenToKubeadm(config *kubeadmconfig.Config) []rule.Finding {
	minor := config.Minor()
	// A later kubeadm may have gates that certlatch does not know.
	if minor == 0 || minor > releases.Newest {
		return nil
	}
	var findings []rule.Finding
	for _, gate := range config.FeatureGates {
		if _, kubeadmHasIt := releases.KubeadmGate(gate); kubeadmHasIt {
			continue
		}
		problem := text.Show(gate) + " is not one of kubeadm's gates, and kubeadm does not pass it on to any component."
		findings = append(findings, rule.Finding{
			Level: rule.Warn, Field: "featureGates." + text.Show(gate), Value: gate,
			Problem: problem + whyComponentsRefuse(gate, minor),
			Plans:   remedy.FirstOf(remedy.InertGate),
		})
	}
	return findings
}

func gatesWronglyGivenToComponents(config *kubeadmconfig.Config) []rule.Finding {
	minor := config.Minor()
	var findings []rule.Finding
	for _, component := range config.Components() {
		for _, used := range usedNames(component.Name, component.Args) {
			if !isMisplaced(component.Name, used) {
				continue
			}
			place := "kubeadm takes it in featureGates."
			span, _ := releases.KubeadmGate(used.name)
			if minor != 0 && !span.Has(minor) {
				place = fmt.Sprintf("kubeadm 1.%d does not have it either.", minor)
			}
			findings = append(findings, rule.Finding{
				Level: rule.Warn, Field: used.arg.Field, Value: used.name,
				Problem: fmt.Sprintf("%s is one of kubeadm's gates, so %s would not start with it. %s", used.name, component.Name, place),
				Plans:   remedy.FirstOf(rewrite(config, component.Name, used, ""), remedy.CheckTheName),
			})
		}
	}
	return findings
}

// isMisplaced reports whether a component is given a gate that only kubeadm has ever had. Both had IPv6DualStack.
func isMisplaced(component string, used usedName) bool {
	_, kubeadmHasIt := releases.KubeadmGate(used.name)
	_, componentHasIt := releases.Lookup(component, releases.Gate, used.name)
	return used.kind == releases.Gate && kubeadmHasIt && !componentHasIt
}

// whyComponentsRefuse returns a sentence with a space in front, or "" if a component would take the gate.
func whyComponentsRefuse(gate string, minor uint) string {
	// The controller manager has every gate of Kubernetes itself.
	entry, listed := releases.Lookup(kubeadmconfig.ControllerManager, releases.Gate, gate)
	switch {
	case entry.LockedIn(minor):
		return fmt.Sprintf(" In 1.%d it is always %t.", minor, entry.LockedTo)
	case listed && !entry.Has(minor):
		return fmt.Sprintf(" The components of 1.%d do not have it either.", minor)
	}
	return ""
}

package kubeadm

import (
	"fmt"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var featureGateMisplaced = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "feature-gate-misplaced",
		Levels:  []rule.Level{rule.Warn},
		Summary: "One of kubeadm's feature gates is given to a component, or another gate to kubeadm.",
		Doc: `featureGates takes only kubeadm's own gates, and passes none on. A component takes its gates in the argument
feature-gates, and exits on one that it does not know. For a version newer than certlatch knows, an unfamiliar name in
featureGates passes.`,
	},
	State: state(func(config *kubeadmconfig.Config, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		minor, hasMinor := kubeadmconfig.Minor(config.KubernetesVersion)
		for _, gate := range config.FeatureGates {
			if _, isKubeadms := releases.KubeadmGate(gate); !isKubeadms && hasMinor && minor <= releases.Newest {
				findings = append(findings, rule.Finding{
					Level: rule.Warn, Field: "featureGates." + text.Show(gate), Value: gate,
					Problem: text.Show(gate) + " is not one of kubeadm's gates, and reaches no component from here.",
					Advice:  adviceOnComponentsGate(gate, minor),
				})
			}
		}
		for _, component := range config.Components() {
			for _, used := range usedNames(component.Name, component.Args) {
				if !isMisplaced(component.Name, used) {
					continue
				}
				advice := "Move it to featureGates."
				if span, _ := releases.KubeadmGate(used.name); hasMinor && !span.Has(minor) {
					advice = fmt.Sprintf("%s: kubeadm 1.%d does not have it either.", used.removal(), minor)
				}
				findings = append(findings, rule.Finding{
					Level: rule.Warn, Field: used.arg.Field, Value: used.name,
					Problem: fmt.Sprintf("%s is one of kubeadm's gates, so %s would not start with it.", used.name, component.Name),
					Advice:  advice,
				})
			}
		}
		return findings
	}),
}

// isMisplaced reports whether a component is given a gate that only kubeadm has ever had. Both had IPv6DualStack.
func isMisplaced(component string, used usedName) bool {
	_, isKubeadms := releases.KubeadmGate(used.name)
	_, isComponents := releases.Lookup(component, releases.Gate, used.name)
	return used.kind == releases.Gate && isKubeadms && !isComponents
}

// adviceOnComponentsGate sends no gate to a component that would exit on it.
func adviceOnComponentsGate(gate string, minor uint) string {
	// The controller manager has every gate of Kubernetes itself.
	entry, listed := releases.Lookup(kubeadmconfig.ControllerManager, releases.Gate, gate)
	switch {
	case entry.LockedIn(minor):
		return fmt.Sprintf("Remove it: in 1.%d it is always %t.", minor, entry.LockedTo)
	case listed && !entry.Has(minor):
		return fmt.Sprintf("Remove it: the components of 1.%d do not have it either.", minor)
	case listed:
		return "Move it to the feature-gates argument of each component that needs it."
	}
	return "Remove it. If it is a component's gate, check its name and put it in that component's feature-gates argument."
}

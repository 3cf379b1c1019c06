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
					Problem: text.Show(gate) + " is not one of kubeadm's gates, and reaches no component from here." + asAComponentsGate(gate, minor),
					Plans:   remedy.FirstOf(remedy.InertGate),
				})
			}
		}
		for _, component := range config.Components() {
			for _, used := range usedNames(component.Name, component.Args) {
				if !isMisplaced(component.Name, used) {
					continue
				}
				place := "kubeadm takes it in featureGates."
				if span, _ := releases.KubeadmGate(used.name); hasMinor && !span.Has(minor) {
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
	}),
}

// isMisplaced reports whether a component is given a gate that only kubeadm has ever had. Both had IPv6DualStack.
func isMisplaced(component string, used usedName) bool {
	_, isKubeadms := releases.KubeadmGate(used.name)
	_, isComponents := releases.Lookup(component, releases.Gate, used.name)
	return used.kind == releases.Gate && isKubeadms && !isComponents
}

// asAComponentsGate is a sentence, with a space in front, if a component would exit on it too.
func asAComponentsGate(gate string, minor uint) string {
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

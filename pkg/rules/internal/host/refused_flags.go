package host

import (
	"maps"
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// RefusedFlags is the part of argument-removed that needs a node.
func RefusedFlags() rule.Rule[*Node] {
	return rule.Rule[*Node]{Info: kubeadm.ArgumentRemoved().Info, State: func(s *Node, _ rule.Env) []rule.Finding { return s.refusedFlags() }}
}

// refusedFlags finds what the static pods have, beyond what is stored, that the release of UpgradeTo refuses.
// The upgrade writes the manifests again, so that stops it only if a patch brings the flag back.
func (s *Node) refusedFlags() (findings []rule.Finding) {
	if s.UpgradeTo == 0 {
		return nil
	}
	upgraded := s.Config.UpgradedTo(s.UpgradeTo)
	for _, component := range s.Config.Components() {
		stored := map[string][]string{}
		for _, arg := range component.Args {
			stored[arg.Name] = component.Args.Values(arg.Name)
		}
		refusedInStored := valuesOf(kubeadm.RefusedArguments(upgraded, component.Name, stored))
		running, kubeadms := maps.Clone(s.Pods[component.Name].Flags), kubeadmsFlags(component.Name, s.Config)
		if running == nil {
			continue
		}
		// A patch may be newer than the manifest.
		for _, flag := range s.Patches.Flags(component.Name) {
			if running[flag] == nil {
				running[flag] = []string{""}
			}
		}
		maps.DeleteFunc(running, func(flag string, values []string) bool { return slices.Equal(values, kubeadms[flag]) })
		for _, finding := range kubeadm.RefusedArguments(upgraded, component.Name, running) {
			if slices.Contains(refusedInStored, finding.Value) {
				continue
			}
			finding.Level, finding.Plans, finding.Consequence = rule.Warn, nil, 0
			if s.Patches.Sets(component.Name, facts.FlagPart(finding.Value)) {
				finding.Consequence = rule.StopsUpgrade
				finding.Problem += " A patch in " + text.Show(s.Patches.Directory) + " sets it."
			} else {
				finding.Problem += " It is only in the manifest, so the upgrade drops it" + s.unlessPatched() + "."
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

// firstToRefuse returns the first minor, from the stored one on, that exits on a flag with these values, and the names that it refuses.
func (s *Node) firstToRefuse(component, flag string, values []string) (minor uint, refused []string) {
	stored, isKnown := kubeadmconfig.Minor(s.Config.KubernetesVersion)
	for minor := stored; isKnown && minor <= max(stored, releases.Newest); minor++ {
		if found := kubeadm.RefusedArguments(s.Config.UpgradedTo(minor), component, map[string][]string{flag: values}); len(found) > 0 {
			return minor, valuesOf(found)
		}
	}
	return 0, nil
}

func valuesOf(findings []rule.Finding) (values []string) {
	for _, finding := range findings {
		values = append(values, finding.Value)
	}
	return values
}

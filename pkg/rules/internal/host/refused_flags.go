package host

import (
	"maps"
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// RefusedFlags is the part of argument-removed that needs a node.
func RefusedFlags() rule.Rule[*Node] {
	return rule.Rule[*Node]{Info: kubeadm.ArgumentRemoved().Info, State: func(s *Node, _ rule.Env) []rule.Finding { return s.refusedFlags() }}
}

// refusedFlags finds what the static pods have, beyond what is stored, that the release of UpgradeTo refuses.
// That is only a warning, because the upgrade writes the manifests anew.
func (s *Node) refusedFlags() []rule.Finding {
	if s.UpgradeTo == 0 {
		return nil
	}
	var findings []rule.Finding
	upgraded := s.Config.UpgradedTo(s.UpgradeTo)
	for _, component := range s.Config.Components() {
		stored := map[string][]string{}
		for _, arg := range component.Args {
			stored[arg.Name] = component.Args.Values(arg.Name)
		}
		foundInStored := kubeadm.RefusedArguments(upgraded, component.Name, stored)

		running, kubeadms := maps.Clone(s.Pods[component.Name].Flags), kubeadmsFlags(component.Name, s.Config)
		maps.DeleteFunc(running, func(flag string, values []string) bool { return slices.Equal(values, kubeadms[flag]) })
		for _, finding := range kubeadm.RefusedArguments(upgraded, component.Name, running) {
			if slices.ContainsFunc(foundInStored, func(other rule.Finding) bool { return other.Value == finding.Value }) {
				continue
			}
			finding.Level, finding.Plans = rule.Warn, nil
			findings = append(findings, finding)
		}
	}
	return findings
}

// firstToRefuse returns the first minor, from the configured one on, that exits on a flag with these values.
func (s *Node) firstToRefuse(component, flag string, values []string) (minor uint, refuses bool) {
	configured, known := kubeadmconfig.Minor(s.Config.KubernetesVersion)
	for minor := configured; known && minor <= max(configured, releases.Newest); minor++ {
		if len(kubeadm.RefusedArguments(s.Config.UpgradedTo(minor), component, map[string][]string{flag: values})) > 0 {
			return minor, true
		}
	}
	return 0, false
}

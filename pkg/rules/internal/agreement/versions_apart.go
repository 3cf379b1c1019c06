package agreement

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var versionsApart = rule.Rule[*Cluster]{
	Info: rule.Info{
		ID:      "versions-apart",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "An upgrade has stopped half way, servers are more than a minor apart, or the target is too far ahead.",
		Doc: `The rule reads the versions of the control plane's pods, and not the kubelets', which hide a half-finished upgrade. On k3s and RKE2
it compares the servers' minors. Every upgrade passes through this state, so it is a warning and feeds no alert.

With --to it is a denial if the servers are more than a minor apart, if the target skips a minor, or if the target would leave a kubelet
more than three minors behind.`,
		Needs: []facts.Evidence{facts.Nodes, facts.Pods},
	},
	State: func(c *Cluster, env rule.Env) []rule.Finding { return append(c.halfWay(env), oldKubelets(env)...) },
}

func (c *Cluster) halfWay(env rule.Env) []rule.Finding {
	var newest, oldest *version.Version
	// kubeadm stores the new version once the first node has it.
	if c.isReadable() {
		newest = kubeadmconfig.Release(c.Config.KubernetesVersion)
	}
	for _, server := range env.Facts.Servers() {
		for _, v := range releasesOn(server) {
			if newest == nil || newest.LessThan(v) {
				newest = v
			}
			if oldest == nil || v.LessThan(oldest) {
				oldest = v
			}
		}
	}
	if oldest == nil || !oldest.LessThan(newest) {
		return nil
	}
	behind := namesOf(where(env.Facts.Servers(), func(server facts.Server) bool {
		return slices.ContainsFunc(releasesOn(server), func(v *version.Version) bool { return v.LessThan(newest) })
	}))
	problem := fmt.Sprintf("The cluster is at %s, but %s still %s as old as %s.", newest, text.List(behind), text.ByCount(behind, "runs a release", "run releases"), oldest)
	finding := warning("version", behind, problem+" An upgrade is under way, or has stopped half way.", remedy.NoSecondUpgrade)
	if c.Config == nil {
		finding.Plans = remedy.FirstOf(remedy.K3sUpgrade)
	}
	if newest.Minor()-oldest.Minor() > 1 {
		finding.Consequence = rule.StopsUpgrade
		finding.Problem = problem + " Kubernetes allows its servers to be one minor apart."
	}
	return []rule.Finding{finding}
}

// releasesOn returns those of a server's components. For k3s and RKE2 that is the minor alone.
func releasesOn(server facts.Server) (releases []*version.Version) {
	if v := kubeadmconfig.Release(server.Version); v != nil && server.IsK3sOrRKE2() {
		return []*version.Version{version.MajorMinor(v.Major(), v.Minor())}
	}
	for _, component := range kubernetesComponents {
		if v := kubeadmconfig.Release(server.Pods[component].Version()); v != nil {
			releases = append(releases, v)
		}
	}
	return releases
}

func oldKubelets(env rule.Env) []rule.Finding {
	const mostBehind = 3
	var names []string
	for minor, nodes := range env.Facts.Running().Kubelets {
		if minor+mostBehind < env.UpgradeTo {
			names = append(names, nodes...)
		}
	}
	if slices.Sort(names); names == nil {
		return nil
	}
	finding := warning("kubelet", names, fmt.Sprintf("1.%d would leave %s more than three minors behind.", env.UpgradeTo, text.List(names)), remedy.NoSecondUpgrade)
	if finding.Consequence = 0; true {
		finding.Consequence = rule.StopsUpgrade
	}
	return []rule.Finding{finding}
}

// OnTheTarget is the part of versions-apart that needs no other server.
func OnTheTarget() []rule.Rule[*Cluster] {
	return []rule.Rule[*Cluster]{{Info: versionsApart.Info, State: func(c *Cluster, env rule.Env) []rule.Finding {
		current := env.Facts.OldestVersion()
		if c.Config != nil {
			current = c.Config.KubernetesVersion
		}
		if minor, isKnown := kubeadmconfig.Minor(current); !isKnown || env.UpgradeTo <= minor+1 {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: "--to", Plans: remedy.FirstOf(remedy.OneMinor),
			Problem: fmt.Sprintf("An upgrade cannot skip a minor, as it would from %s to 1.%d.", text.Show(current), env.UpgradeTo),
		}}
	}}}
}

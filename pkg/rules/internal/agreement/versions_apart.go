package agreement

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var versionsApart = rule.Rule[*Cluster]{
	Info: rule.Info{
		ID:      "versions-apart",
		Levels:  []rule.Level{rule.Warn},
		Summary: "An upgrade has stopped half way, or the servers, the kubelets and the target are further apart than the skew policy allows.",
		Doc: `The rule reads the versions of the control plane's pods, because the kubelets' hide a half-finished upgrade. Every upgrade
passes through that state, so it only warns. With --to it denies a target that is more than one minor after the oldest
server, and one that would leave a kubelet too far behind, or ahead.

kubeadm upgrade node installs the stored version. So if kubeadm upgrade apply stopped before it stored the new one, it
is apply that has to run again, and not node.

- Recovering from a failure state: https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-upgrade/#recovering-from-a-failure-state
- Supported version skew: https://kubernetes.io/releases/version-skew-policy/#supported-version-skew
- k3s, Manual Upgrades: https://docs.k3s.io/upgrades/manual
- RKE2, Manual Upgrades: https://docs.rke2.io/upgrades/manual`,
		Needs: []facts.Evidence{facts.Nodes, facts.Pods, facts.KubeletVersions},
	},
	State: func(c *Cluster, env rule.Env) []rule.Finding {
		apart := c.halfWay(env)
		if len(apart) > 0 && apart[0].Consequence.BlocksUpgrade() {
			// No target fits such servers.
			return apart
		}
		return slices.Concat(apart, c.skipsAMinor(env), c.kubeletSkew(env))
	},
}

// stored is kubeadm-config's release, or nil. It says nothing of k3s's or RKE2's servers.
func (c *Cluster) stored(known facts.Facts) *version.Version {
	if !c.isReadable() || known.HasK3sOrRKE2() {
		return nil
	}
	return kubeadmconfig.Release(c.Config.KubernetesVersion)
}

// OldestRelease returns the one from which an upgrade starts: the oldest that is stored or that a server runs. It may be nil.
func (c *Cluster) OldestRelease(known facts.Facts) *version.Version {
	oldest, _ := span(runningReleases(known), c.stored(known))
	return oldest
}

func runningReleases(known facts.Facts) (all []*version.Version) {
	for _, server := range known.Servers() {
		all = append(all, releasesOn(server)...)
	}
	return all
}

// span returns the oldest and the newest of some releases and one more, which may be nil.
func span(releases []*version.Version, more *version.Version) (oldest, newest *version.Version) {
	oldest, newest = more, more
	for _, release := range releases {
		if oldest == nil || release.LessThan(oldest) {
			oldest = release
		}
		if newest == nil || newest.LessThan(release) {
			newest = release
		}
	}
	return oldest, newest
}

func (c *Cluster) halfWay(env rule.Env) []rule.Finding {
	stored := c.stored(env.Facts)
	oldest, newestRunning := span(runningReleases(env.Facts), nil)
	_, newest := span(runningReleases(env.Facts), stored)
	// kubeadm stores the new version once the first node has it.
	isAheadOfStored := stored != nil && newestRunning != nil && stored.LessThan(newestRunning)
	if oldest == nil || !oldest.LessThan(newest) && !isAheadOfStored {
		return nil
	}

	behind := namesOf(where(env.Facts.Servers(), func(server facts.Server) bool {
		return slices.ContainsFunc(releasesOn(server), func(v *version.Version) bool { return v.LessThan(newest) })
	}))
	var sentences []string
	if len(behind) > 0 {
		sentences = append(sentences, fmt.Sprintf("Part of the control plane is at %s, but older releases still run on %s, down to %s.", newest, text.List(behind), oldest))
	}
	finding := warning("version", behind, "", remedy.NoSecondUpgrade)
	switch {
	case newest.Minor()-oldest.Minor() > 1:
		finding.Consequence = rule.StopsUpgrade
		sentences = append(sentences, "Kubernetes allows its servers to be one minor apart.")
	case isAheadOfStored:
		finding.Plans = remedy.FirstOf(remedy.NoUpgradeNode)
		sentences = append(sentences, fmt.Sprintf("Pods run %s, but kubeadm-config still has %s: kubeadm upgrade apply is under way, "+
			"or stopped half way, before its upload.", newestRunning, stored))
	default:
		sentences = append(sentences, "An upgrade is under way, or has stopped half way. Until it has ended, the next one could break the skew policy.")
	}
	finding.Problem = strings.Join(sentences, " ")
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

func (c *Cluster) skipsAMinor(env rule.Env) []rule.Finding {
	oldest := c.OldestRelease(env.Facts)
	if oldest == nil || env.UpgradeTo <= oldest.Minor()+1 {
		return nil
	}
	finding := warning("--to", nil, fmt.Sprintf("An upgrade cannot skip a minor, as it would from %s to 1.%d.", oldest, env.UpgradeTo), remedy.OneMinor)
	finding.Consequence = rule.StopsUpgrade
	return []rule.Finding{finding}
}

func (c *Cluster) kubeletSkew(env rule.Env) (findings []rule.Finding) {
	if env.UpgradeTo == 0 {
		return nil
	}
	limit := releases.KubeletSkew(env.UpgradeTo, c.stored(env.Facts) != nil)
	_, newestServer := span(runningReleases(env.Facts), nil)
	var tooOld, pastTarget, pastServers []string
	for minor, nodes := range env.Facts.Running().Kubelets {
		switch {
		case minor+limit < env.UpgradeTo:
			tooOld = append(tooOld, nodes...)
		case minor > env.UpgradeTo:
			pastTarget = append(pastTarget, nodes...)
		case newestServer != nil && minor > newestServer.Minor():
			pastServers = append(pastServers, nodes...)
		}
	}
	add := func(nodes []string, consequence rule.Consequence, problem string) {
		if len(nodes) > 0 {
			slices.Sort(nodes)
			finding := warning("kubelet", nodes, "On "+text.List(nodes)+" "+problem)
			finding.Consequence = consequence
			findings = append(findings, finding)
		}
	}
	add(tooOld, rule.StopsUpgrade, fmt.Sprintf("it is older than 1.%d, the oldest that the upgrade to 1.%d allows.", env.UpgradeTo-min(limit, env.UpgradeTo), env.UpgradeTo))
	add(pastTarget, rule.StopsUpgrade, fmt.Sprintf("it is newer than 1.%d, and a kubelet must not be newer than an API server.", env.UpgradeTo))
	add(pastServers, 0, "it is newer than every API server, which Kubernetes does not support. This upgrade ends that.")
	return findings
}

// OnTheTarget is the part of versions-apart that needs no server.
func OnTheTarget() []rule.Rule[*Cluster] {
	return []rule.Rule[*Cluster]{{Info: versionsApart.Info, State: (*Cluster).skipsAMinor}}
}

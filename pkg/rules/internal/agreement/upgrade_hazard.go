package agreement

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var upgradeHazard = rule.Rule[*Cluster]{
	Info: rule.Info{
		ID:      "upgrade-hazard",
		Levels:  []rule.Level{rule.Warn},
		Summary: "With --to: the step takes etcd to 3.6 from a release before 3.5.26.",
		Doc: `Kubernetes 1.34 comes with etcd 3.6. Unless 3.5.26 or later ran first, members that were removed long ago can return, and
the cluster can lose its quorum. Only some clusters are hit, so this is a warning. With kubeadm, etcd.local.imageTag
chooses etcd's release. k3s and RKE2 have 3.5.26 from the third build of 1.33.7, and 3.6 already from 1.33.11.

- Avoiding Zombie Cluster Members When Upgrading to etcd v3.6: https://etcd.io/blog/2025/zombie_members_upgrade/`,
		Needs: []facts.Evidence{facts.Nodes, facts.Pods},
	},
	State: func(c *Cluster, env rule.Env) []rule.Finding {
		if env.UpgradeTo == 0 {
			return nil
		}
		return append(c.oldEtcd(env), c.cgroupRemark(env)...)
	},
}

func (c *Cluster) oldEtcd(env rule.Env) []rule.Finding {
	next := releases.Etcd(env.UpgradeTo)
	if c.isStacked() {
		// A pinned image tag wins over the release's own.
		next, _ = c.Config.UpgradedTo(env.UpgradeTo).ComponentMinor(kubeadmconfig.Etcd)
	}
	names := namesOf(where(env.Facts.Servers(), runsHazardousEtcd))
	if next < 6 || len(names) == 0 {
		return nil
	}
	return []rule.Finding{warning("etcd", names, fmt.Sprintf("On %s etcd is older than %s, and this upgrade brings etcd 3.%d. "+
		"In some clusters, members that were once removed then return, which can cost the cluster its quorum.", text.List(names), releases.SafeEtcd35, next), remedy.NoEtcdLeap)}
}

func runsHazardousEtcd(server facts.Server) bool {
	if etcd, err := version.ParseGeneric(server.Pods[kubeadmconfig.Etcd].Version()); err == nil {
		return releases.IsHazardousEtcd(etcd)
	}
	return server.IsK3sOrRKE2() && server.HasEtcdRole && releases.EmbedsHazardousEtcd(server.Version)
}

// cgroupRemark stands in for kubeadm's preflight, which k3s and RKE2 do not run. No Node shows its cgroup version.
func (c *Cluster) cgroupRemark(env rule.Env) []rule.Finding {
	oldest := c.OldestRelease(env.Facts)
	if !env.Facts.HasK3sOrRKE2() || oldest == nil || oldest.Minor() >= releases.CgroupV1Fails || env.UpgradeTo < releases.CgroupV1Fails {
		return nil
	}
	finding := warning("cgroup v1", nil, fmt.Sprintf("From 1.%d a kubelet does not start on it by default. The API does not show which nodes use it.", releases.CgroupV1Fails))
	finding.IsRemark = true
	return []rule.Finding{finding}
}

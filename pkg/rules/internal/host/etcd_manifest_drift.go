package host

import (
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdManifestDrift = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "etcd-manifest-drift",
		Levels:  []rule.Level{rule.Warn},
		Summary: "The static pods' etcd settings differ from what the next upgrade will write.",
		Doc: `An upgrade writes the manifests anew from the stored configuration, and drops what was edited by hand. The check
compares the API server's etcd servers and files and, for local etcd, its files, client authentication, data
directory and extraArgs. A flag without a value means true. This node's own pair is no drift. kubeadm patches are not read.

With --to, a data directory that the upgrade would leave behind is a denial.`,
	},
	State: func(s *Node, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, d := range s.drifts() {
			if d.isEtcds {
				findings = append(findings, d.finding())
			}
		}
		rule.TiePair(findings, kubeadmconfig.Identity{
			Cert: kubeadmconfig.Setting{Field: fieldOf(apiServer, "etcd-certfile")},
			Key:  kubeadmconfig.Setting{Field: fieldOf(apiServer, "etcd-keyfile"), Value: s.APIServer().Last("etcd-keyfile")},
		})
		return findings
	},
}

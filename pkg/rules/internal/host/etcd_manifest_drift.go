package host

import (
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdManifestDrift = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "etcd-manifest-drift",
		Levels:  []rule.Level{rule.Warn},
		Summary: "The static pods' etcd settings differ from what the next upgrade will write.",
		Doc: `This is manifest-drift for the flags that say where etcd, its files and its data are. That page applies here too:

    certlatch rules manifest-drift

If the stored value works on this node, nothing needs doing. A node's own key pair is no drift. With --to, a data
directory that the upgrade would leave behind is a denial.`,
		Needs: []facts.Evidence{facts.Nodes, facts.Pods},
	},
	State: func(s *Node, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, d := range s.drifts() {
			if d.isEtcds {
				findings = append(findings, s.findingOn(d))
			}
		}
		rule.TiePair(findings, kubeadmconfig.Identity{
			Cert: kubeadmconfig.Setting{Field: fieldOf(apiServer, "etcd-certfile")},
			Key:  kubeadmconfig.Setting{Field: fieldOf(apiServer, "etcd-keyfile"), Value: s.APIServer().Last("etcd-keyfile")},
		})
		return findings
	},
}

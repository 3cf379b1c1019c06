package agreement

import (
	"fmt"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var serverDown = rule.Rule[*Cluster]{
	Info: rule.Info{
		ID:      "server-down",
		Levels:  []rule.Level{rule.Warn},
		Summary: "A server or one of its components is not ready, or k3s says that it is no healthy member of etcd.",
		Doc: `A cluster that has lost one server of three works as before, until the next one restarts. The finding says how many more may fail.

kubeadm refuses to upgrade while a control-plane Node is not ready or a member of its etcd is down, so with --to that is a denial.
A pod or a kubelet that has been starting for less than three minutes is only a warning, because every upgrade and join restarts them.`,
		Needs: []facts.Evidence{facts.Nodes, facts.Pods}, Alert: rule.OnNode,
	},
	State: func(c *Cluster, env rule.Env) (findings []rule.Finding) {
		for _, server := range env.Facts.Servers() {
			fault, stopsUpgrade := "", false
			switch pods := server.DownPods(); {
			case server.NotReady:
				fault, stopsUpgrade = "is not ready", !isRecent(server.Starting, env.Now)
			case server.EtcdFault != "":
				fault = "is no healthy voting member of etcd (" + text.Show(server.EtcdFault) + ")"
			case len(pods) > 0:
				etcd := server.Pods[kubeadmconfig.Etcd]
				fault, stopsUpgrade = "has "+text.List(pods)+" not ready", etcd.IsDown && !isRecent(etcd.Changed, env.Now)
			default:
				continue
			}
			finding := warning(server.Name, []string{server.Name}, "It "+fault+". "+c.slack(env.Facts), remedy.ServerDown)
			if finding.StopsUpgrade = stopsUpgrade && c.Config != nil && server.ControlPlane && !server.Unlabelled; finding.StopsUpgrade {
				finding.Problem += " kubeadm would refuse to upgrade."
			}
			findings = append(findings, finding)
		}
		return findings
	},
}

// isRecent is true for a change that a healthy upgrade or join may have made.
func isRecent(change, now time.Time) bool { return now.Sub(change) < 3*time.Minute }

// slack says how many more servers may fail.
func (c *Cluster) slack(known facts.Facts) string {
	isStacked := c.isReadable() && c.Config.External == nil
	members := where(known.Servers(), func(server facts.Server) bool {
		return isStacked && server.ControlPlane || !isStacked && c.Config == nil && server.HasEtcdRole
	})
	if len(members) == 0 {
		up := where(known.ControlPlane(), func(server facts.Server) bool {
			return !server.NotReady && !server.Pods[kubeadmconfig.APIServer].IsDown
		})
		return fmt.Sprintf("API servers that are up: %d of %d.", len(up), len(known.ControlPlane()))
	}
	up := where(members, func(server facts.Server) bool {
		return !server.NotReady && server.EtcdFault == "" && !server.Pods[kubeadmconfig.Etcd].IsDown
	})
	if spare := len(up) - len(members)/2 - 1; spare > 0 {
		return fmt.Sprintf("etcd can lose %d more of its %d members.", spare, len(members))
	}
	return fmt.Sprintf("With %d of its %d members up, etcd can lose no more.", len(up), len(members))
}

package agreement

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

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
		Doc: `A cluster that has lost one server of three works as before, until the next one restarts. The finding says how many more may fail. The rule also
notices when the controller manager has stopped renewing its Lease, because no status changes while etcd takes no writes.

kubeadm refuses to upgrade while a control-plane Node is not ready or a member of its etcd is down, so with --to that is a denial.
A pod or a kubelet that has been starting for less than three minutes is only a warning, because every upgrade and join restarts them.
So is a Node that has been silent for that long while an upgrade is under way.`,
		Needs: []facts.Evidence{facts.Nodes, facts.Pods}, Alert: rule.OnNode,
	},
	State: func(c *Cluster, env rule.Env) (findings []rule.Finding) {
		for _, server := range env.Facts.Servers() {
			fault, stopsUpgrade := "", false
			switch pods := server.DownPods(); {
			case server.NotReady:
				// A kubelet reports through its own API server, which an upgrade restarts.
				isRestarting := isRecent(server.Since, env.Now) && (server.IsStarting || len(c.halfWay(env)) > 0)
				fault, stopsUpgrade = "is not ready", !isRestarting
			case server.EtcdFault != "":
				fault = "is no healthy voting member of etcd (" + text.Show(server.EtcdFault) + ")"
			case len(pods) > 0:
				etcd := server.Pods[kubeadmconfig.Etcd]
				fault, stopsUpgrade = "has "+text.List(pods)+" not ready", etcd.IsDown && !isRecent(etcd.Changed, env.Now)
			default:
				continue
			}
			finding := warning(server.Name, []string{server.Name}, "It "+fault+". "+c.slack(env.Facts), remedy.KeepOthersUp)
			if stopsUpgrade && c.Config != nil && server.ControlPlane && !server.Unlabelled {
				finding.Consequence = rule.StopsUpgrade
				finding.Problem += " kubeadm would refuse to upgrade."
			}
			findings = append(findings, finding)
		}
		return append(findings, stalled(env)...)
	},
}

func stalled(env rule.Env) []rule.Finding {
	since := env.Facts.Running().StalledSince
	electsALeader := func(server facts.Server) bool {
		return server.Pods[kubeadmconfig.ControllerManager].Flags.IsOn("leader-elect")
	}
	if since.IsZero() || !slices.ContainsFunc(env.Facts.ControlPlane(), electsALeader) {
		return nil
	}
	finding := warning("lease/kube-controller-manager", nil, "It was last renewed "+duration.HumanDuration(env.Now.Sub(since))+
		" ago. Either no controller manager works, or etcd takes no writes, as under the alarm NOSPACE.", remedy.OneMemberAtATime)
	if finding.Consequence = 0; !isRecent(since, env.Now) {
		finding.Consequence = rule.StopsUpgrade
	}
	return []rule.Finding{finding}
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

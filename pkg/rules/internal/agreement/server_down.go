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
		Summary: "A server or one of its components is not ready, k3s says that it is no healthy etcd member, or the cluster stores nothing.",
		Doc: `A cluster that has lost one server of three works as before, until the next one restarts. With --to it is a denial
that a kubeadm node or its etcd is down, unless an upgrade has just restarted it. A Lease that is no longer renewed
means that no controller manager works, or that etcd takes no writes: see etcd-members-wrong.

If only a component is not ready, the node needs no replacing. Its log says why, as does a node's preflight:

    kubectl -n kube-system logs kube-scheduler-NODE

On k3s and RKE2, read the service's journal on that server. With kubespray, its playbooks replace a node.

With kubeadm, replace a dead node as follows, as root on a healthy one. Make sure that the dead one stays off, and that
controlPlaneEndpoint is not its address. Take a snapshot first. With external etcd, take it there, and skip the other
etcdctl commands. Deleting the Node alone leaves its member behind, which fails the next join.

    export KUBECONFIG=/etc/kubernetes/admin.conf ETCDCTL_CACERT=/etc/kubernetes/pki/etcd/ca.crt
    export ETCDCTL_CERT=/etc/kubernetes/pki/etcd/healthcheck-client.crt ETCDCTL_KEY=/etc/kubernetes/pki/etcd/healthcheck-client.key
    etcdctl snapshot save /root/etcd-before-replacement.db
    etcdctl member list
    etcdctl member remove ID_OF_THE_DEAD_NODE
    kubectl delete node DEAD_NODE
    kubectl -n kube-system get configmap kubeadm-config -o jsonpath='{.data.ClusterConfiguration}' >/root/stored.yaml
    kubeadm init phase upload-certs --upload-certs --config /root/stored.yaml
    kubeadm token create --print-join-command

On the new machine, certlatch preflight --config stored.yaml names the files that a join does not bring. Once it has them,
run the printed join command there, with --control-plane, and --certificate-key with the printed key.

- kubespray, Adding/replacing a control plane node: https://github.com/kubernetes-sigs/kubespray/blob/master/docs/operations/nodes.md#addingreplacing-a-control-plane-node
- k3s, High Availability Embedded etcd: https://docs.k3s.io/datastore/ha-embedded`,
		Needs: []facts.Evidence{facts.Nodes, facts.Pods, facts.Lease}, Alert: rule.OnNode,
	},
	State: func(c *Cluster, env rule.Env) (findings []rule.Finding) {
		for _, server := range env.Facts.Servers() {
			findings = append(findings, c.downOn(server, env)...)
		}
		return append(findings, stalled(env)...)
	},
}

func (c *Cluster) downOn(server facts.Server, env rule.Env) []rule.Finding {
	var problem string
	var isLasting bool
	pods, etcd := server.DownPods(), server.Pods[kubeadmconfig.Etcd]
	switch {
	case server.NotReady:
		// A kubelet reports through its own API server, which an upgrade restarts.
		mayBeUpgrading := server.IsStarting || len(c.halfWay(env)) > 0 || env.Facts.EtcdImages().Len() > 1 ||
			env.Facts.CouldNotRead(facts.Pods)
		problem, isLasting = "The Node is not ready.", !isRecent(server.Since, env.Now) || !mayBeUpgrading
	case server.EtcdFault != "":
		problem = "It is no healthy voting member of etcd (" + text.Show(server.EtcdFault) + ")."
	case len(pods) > 0:
		problem = "Its " + text.List(pods) + text.ByCount(pods, " is", " are") + " not ready."
		isLasting = etcd.IsDown && !isRecent(etcd.Changed, env.Now)
	default:
		return nil
	}

	finding := warning(server.Name, []string{server.Name}, problem)
	if !servesAPI(server) || !servesEtcd(server) {
		finding.Problem += " " + c.margin(env.Facts)
		finding.Plans = remedy.FirstOf(remedy.KeepOthersUp)
	}
	if servesAPI(server) && servesEtcd(server) && len(env.Facts.ControlPlane()) > 1 {
		finding.Problem += " The same pod on another server does its work, so only redundancy is lost. The pod's log says why."
	}
	if isLasting && c.Config != nil && server.ControlPlane && !server.Unlabelled {
		finding.Consequence = rule.StopsUpgrade
		finding.Problem += " kubeadm would refuse to upgrade."
		if c.isStacked() {
			finding.Consequence |= rule.StopsJoin
		}
	}
	return []rule.Finding{finding}
}

func stalled(env rule.Env) []rule.Finding {
	since := env.Facts.Running().StalledSince
	electsALeader := func(server facts.Server) bool {
		return server.Pods[kubeadmconfig.ControllerManager].Flags.IsOn("leader-elect") || server.IsK3sOrRKE2() && server.HasEtcdRole
	}
	if since.IsZero() || !slices.ContainsFunc(env.Facts.Servers(), electsALeader) {
		return nil
	}
	finding := warning("lease/kube-controller-manager", nil, "It was last renewed "+duration.HumanDuration(env.Now.Sub(since))+" ago.")
	if isRecent(since, env.Now) {
		// While a controller manager restarts, downOn has said so.
		restarts := func(server facts.Server) bool {
			pod := server.Pods[kubeadmconfig.ControllerManager]
			return pod.IsDown || pod.Started.After(since)
		}
		if slices.ContainsFunc(env.Facts.ControlPlane(), restarts) {
			return nil
		}
	} else {
		finding.Consequence = rule.StopsUpgrade | rule.StopsJoin
	}
	finding.Problem += " Either no controller manager works, or etcd takes no writes, as under the alarm NOSPACE."
	return []rule.Finding{finding}
}

// isRecent is true for a change that a healthy upgrade or join may have made.
func isRecent(change, now time.Time) bool { return now.Sub(change) < 3*time.Minute }

func servesAPI(server facts.Server) bool {
	return !server.NotReady && !server.Pods[kubeadmconfig.APIServer].IsDown
}

func servesEtcd(server facts.Server) bool {
	return !server.NotReady && server.EtcdFault == "" && !server.Pods[kubeadmconfig.Etcd].IsDown
}

// margin says how many more servers may fail: for etcd or for the API, whichever has less to spare.
func (c *Cluster) margin(known facts.Facts) string {
	members := where(known.Servers(), func(server facts.Server) bool {
		return c.isStacked() && server.ControlPlane || c.Config == nil && server.HasEtcdRole
	})
	apiServersUp, membersUp := len(where(known.ControlPlane(), servesAPI)), len(where(members, servesEtcd))
	spareMembers := membersUp - len(members)/2 - 1
	switch {
	case len(members) == 0 || apiServersUp-1 < spareMembers:
		return fmt.Sprintf("API servers that are up: %d of %d.", apiServersUp, len(known.ControlPlane()))
	case spareMembers > 0:
		return fmt.Sprintf("etcd can lose %d more of its %d members.", spareMembers, len(members))
	}
	return fmt.Sprintf("With %d of its %d members up, etcd can lose no more.", membersUp, len(members))
}

package agreement

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var kubeadmNeeds = rule.Rule[*Cluster]{
	Info: rule.Info{
		ID:      "kubeadm-needs",
		Levels:  []rule.Level{rule.Warn},
		Summary: "Something besides kubeadm-config that an upgrade or a join reads is missing or unreadable.",
		Doc: `That is kubelet-config and the feature gates in it, cluster-info, kubeadm's roles and bindings, and on each control-plane Node the
label, the CRI socket, the mirror pods and their annotations. The finding says which of the two would fail. With --to, what would stop the
upgrade is a denial.

An absent object counts only where the control plane runs in kubeadm's static pods. CoreDNS, the health-check Job, and a join's own token
and kubeadm-certs are left to kubeadm, which checks them before it changes anything.`,
		Needs: []facts.Evidence{facts.Nodes, facts.Pods, facts.KubeadmRBAC}, Alert: rule.OnNode,
	},
	State: func(c *Cluster, env rule.Env) []rule.Finding {
		if !c.isReadable() {
			return nil
		}
		findings := c.kubeletConfig(env)
		if env.Facts.HasKubeadmsPods() {
			findings = append(findings, c.missingObjects(env.Facts)...)
		}
		for _, server := range env.Facts.ControlPlane() {
			findings = append(findings, c.onNode(server, env)...)
		}
		return findings
	},
}

// stops says what a lack makes fail.
type stops string

const (
	theJoin    stops = "the next join would fail"
	theUpgrade stops = "the next upgrade would fail"
	both       stops = "the next upgrade and the next join would fail"
)

func lack(field, fault string, what stops, nodes ...string) rule.Finding {
	finding := warning(field, nodes, fault+", so "+string(what)+".")
	if finding.Consequence = 0; what != theJoin {
		finding.Consequence = rule.StopsUpgrade
	}
	return finding
}

func (c *Cluster) missingObjects(known facts.Facts) (findings []rule.Finding) {
	for _, need := range known.Running().Kubeadm.Missing {
		fault, what := "It is missing", theJoin
		if need.Group != "" {
			fault += ", or no longer names " + need.Group
		}
		if need == facts.KubeletConfig {
			what = both
		} else if need.StopsUpgrade {
			fault, what = fault+". Only super-admin.conf works without it", theUpgrade
		}
		if c.Config.Minor() >= need.Since {
			findings = append(findings, lack(strings.TrimSuffix(need.Resource, "s")+"/"+need.Name, fault, what))
		}
	}
	if known.Missed(facts.DiscoveryInfo) == facts.Absent {
		findings = append(findings, lack("configmap/"+facts.ClusterInfo, "It is missing", theJoin))
	}
	if c.Config.ControlPlaneEndpoint == "" && len(known.ControlPlane()) > 1 {
		findings = append(findings, lack("controlPlaneEndpoint", "It is not set", theJoin))
	}
	return findings
}

func (c *Cluster) kubeletConfig(env rule.Env) (findings []rule.Finding) {
	objects, minor := env.Facts.Running().Kubeadm, max(c.Config.Minor(), env.UpgradeTo)
	if objects.KubeletFault != "" {
		return []rule.Finding{lack("configmap/kubelet-config", "kubeadm cannot read it ("+objects.KubeletFault+")", both)}
	}
	for _, name := range slices.Sorted(maps.Keys(objects.KubeletGates)) {
		// The kubelet has the API server's gates.
		gate, _ := releases.Lookup(kubeadmconfig.APIServer, releases.Gate, name)
		if gate.EndedBy(minor) || gate.LockedIn(minor) && objects.KubeletGates[name] != gate.LockedTo {
			fault := fmt.Sprintf("The kubelet of 1.%d exits on it, because the gate is gone or locked", minor)
			findings = append(findings, lack("kubelet-config featureGates."+text.Show(name), fault, theUpgrade))
		}
	}
	return findings
}

func (c *Cluster) onNode(server facts.Server, env rule.Env) (findings []rule.Finding) {
	name, on := []string{server.Name}, " on "+text.Show(server.Name)
	if server.Unlabelled {
		return []rule.Finding{warning("node-role.kubernetes.io/control-plane", name,
			text.Show(server.Name)+" runs an API server, and lacks that label. Unless it is joining now, kubeadm's checks pass it over.")}
	}
	runtime, _, _ := strings.Cut(strings.Replace(server.Runtime, "cri-o", "crio", 1), ":")
	if runtimes := []string{"containerd", "crio", "docker"}; slices.Contains(runtimes, runtime) && !strings.Contains(server.CRISocket, runtime) &&
		slices.ContainsFunc(runtimes, func(other string) bool { return strings.Contains(server.CRISocket, other) }) {
		findings = append(findings, warning("cri-socket", name,
			fmt.Sprintf("The annotation says %s%s, but that node runs %s. kubeadm upgrade would use the wrong socket.", text.Show(server.CRISocket), on, runtime)))
	}
	if !env.Facts.HasKubeadmsPods() {
		return findings
	}
	// From 1.34 the socket is in a file on the node.
	if minor, _ := kubeadmconfig.Minor(server.RunningVersion()); server.CRISocket == "" && minor < 34 && server.Pods != nil && !slices.Contains(c.Config.FeatureGates, "NodeLocalCRISocket") {
		findings = append(findings, lack("cri-socket", "The annotation is missing"+on, theUpgrade, server.Name))
	}
	// A mirror pod is gone for a moment whenever its manifest changes.
	isSettled := !slices.ContainsFunc(slices.Collect(maps.Values(server.Pods)), func(pod facts.Pod) bool { return isRecent(pod.Changed, env.Now) })
	for _, component := range c.Config.Components() {
		switch pod := server.Pods[component.Name]; {
		case !pod.Exists() && !server.NotReady:
			finding := lack("pod/"+component.Name, "It has no mirror pod"+on, theUpgrade, server.Name)
			if finding.Consequence = 0; isSettled {
				finding.Consequence = rule.StopsUpgrade
			}
			findings = append(findings, finding)
		case pod.Exists() && pod.Address == "" && component.Name == kubeadmconfig.APIServer:
			findings = append(findings, lack("pod/"+component.Name, "It lacks kubeadm's annotation"+on, theUpgrade, server.Name))
		case pod.Exists() && pod.Address == "" && component.Name == kubeadmconfig.Etcd:
			findings = append(findings, lack("pod/"+component.Name, "It lacks kubeadm's annotation"+on, both, server.Name))
		}
	}
	return findings
}

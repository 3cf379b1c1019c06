package agreement

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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
		Doc: `That is kubelet-config and its feature gates, cluster-info, kubeadm's roles and bindings, and on each control-plane Node
the label, the CRI socket, the mirror pods and their annotations. With --to, what would stop the upgrade is a denial.
For a missing mirror pod, the kubelet's log says why. Without the binding kubeadm:cluster-admins, only super-admin.conf
on the first node still works.

The safest source for a lost object is a backup, or another cluster of the same release. kubeadm's init phases make
them too, but do more: bootstrap-token also overwrites cluster-info, opens it to anonymous users and creates a token,
and upload-config replaces the whole stored configuration with the file that it is given.

- Configure TLS-Bootstrapping for node joining: https://kubernetes.io/docs/reference/setup-tools/kubeadm/implementation-details/#configure-tls-bootstrapping-for-node-joining
- kubeadm init phase upload-config: https://kubernetes.io/docs/reference/setup-tools/kubeadm/kubeadm-init-phase/#cmd-phase-upload-config`,
		Needs: []facts.Evidence{facts.Nodes, facts.Pods, facts.KubeadmRBAC, facts.KubeletSettings, facts.DiscoveryInfo}, Alert: rule.OnNode,
	},
	State: func(c *Cluster, env rule.Env) []rule.Finding {
		if !c.isReadable() {
			return nil
		}
		findings := c.kubeletConfig(env)
		// A hosted control plane has kubeadm-config, and need have nothing else of kubeadm's.
		if env.Facts.HasKubeadmsPods() {
			findings = slices.Concat(findings, c.missingRoles(env.Facts), c.missingObjects(env.Facts))
		}
		for _, server := range env.Facts.ControlPlane() {
			findings = append(findings, c.onNode(server, env)...)
		}
		return findings
	},
}

const stopsBoth = rule.StopsUpgrade | rule.StopsJoin

var whatWouldFail = map[rule.Consequence]string{
	rule.StopsJoin:    "the next join",
	rule.StopsUpgrade: "the next upgrade",
	stopsBoth:         "the next upgrade and the next join",
}

func lack(field, fault string, consequence rule.Consequence, nodes ...string) rule.Finding {
	finding := warning(field, nodes, fault+", so "+whatWouldFail[consequence]+" would fail.")
	finding.Consequence = consequence
	return finding
}

func (c *Cluster) missingRoles(known facts.Facts) (findings []rule.Finding) {
	for _, role := range known.Running().Kubeadm.Missing {
		field, fault := strings.TrimSuffix(role.Resource, "s")+"/"+role.Name, "It is missing"
		if role.Subject != "" {
			fault += ", or no longer names " + role.Subject
		}
		switch {
		case c.Config.Minor() < role.Since:
		case role == facts.AdminBinding:
			findings = append(findings, lack(field, fault+". Only super-admin.conf works without it", rule.StopsUpgrade))
		case role == facts.AnonymousBinding:
			// kubespray can take it away on purpose, and its nodes then join with a discovery file.
			finding := warning(field, nil, "Without it a join by token would fail. A join with a discovery file does not need it.")
			finding.OnlyBeforeUpgrade, finding.IsRemark, finding.Consequence = true, true, rule.StopsJoin
			findings = append(findings, finding)
		case role == facts.KubeletClientBinding:
			if release := c.stored(known); release != nil && releases.NeedsKubeletBinding(release) {
				finding := warning(field, nil, fault+". Through an API server that joins with this release's kubeadm, kubectl logs and exec would be refused.")
				finding.OnlyBeforeUpgrade, finding.Consequence = true, rule.StopsJoin
				findings = append(findings, finding)
			}
		default:
			findings = append(findings, lack(field, fault, rule.StopsJoin))
		}
	}
	return findings
}

func (c *Cluster) missingObjects(known facts.Facts) (findings []rule.Finding) {
	// Up to 1.24 its name had the version in it.
	if known.Running().Kubeadm.LacksKubeletConfig && c.Config.Minor() >= 25 {
		findings = append(findings, lack("configmap/kubelet-config", "It is missing", stopsBoth))
	}
	if known.Missed(facts.DiscoveryInfo) == facts.Absent {
		findings = append(findings, lack("configmap/"+facts.ClusterInfo, "It is missing", rule.StopsJoin))
	}
	if c.Config.ControlPlaneEndpoint == "" && len(known.ControlPlane()) > 1 {
		findings = append(findings, lack("controlPlaneEndpoint", "It is not set", rule.StopsJoin))
	}
	return findings
}

func (c *Cluster) kubeletConfig(env rule.Env) (findings []rule.Finding) {
	objects, minor := env.Facts.Running().Kubeadm, max(c.Config.Minor(), env.UpgradeTo)
	if objects.KubeletFault != "" {
		return []rule.Finding{lack("configmap/kubelet-config", "kubeadm cannot read it ("+objects.KubeletFault+")", stopsBoth)}
	}
	for _, name := range slices.Sorted(maps.Keys(objects.Kubelet.Gates)) {
		gate, _ := releases.Lookup(kubeadmconfig.Kubelet, releases.Gate, name)
		if gate.EndedBy(minor) || gate.LockedIn(minor) && objects.Kubelet.Gates[name] != gate.LockedTo {
			fault := fmt.Sprintf("The kubelet of 1.%d exits on it, because the gate is gone or locked", minor)
			findings = append(findings, lack("kubelet-config featureGates."+text.Show(name), fault, rule.StopsUpgrade))
		}
	}
	return findings
}

func (c *Cluster) onNode(server facts.Server, env rule.Env) []rule.Finding {
	if server.Unlabelled {
		problem := text.Show(server.Name) + " runs an API server, and lacks that label. Unless it is joining now, kubeadm's checks pass it over."
		return []rule.Finding{warning("node-role.kubernetes.io/control-plane", []string{server.Name}, problem)}
	}
	findings := wrongSocket(server)
	if !env.Facts.HasKubeadmsPods() {
		return findings
	}
	if c.lacksSocket(server, env) {
		findings = append(findings, lack("cri-socket", "The annotation is missing on "+text.Show(server.Name), rule.StopsUpgrade, server.Name))
	}
	return append(findings, c.mirrorPods(server, env.Now)...)
}

func wrongSocket(server facts.Server) []rule.Finding {
	runtimes := []string{"containerd", "crio", "docker"}
	runtime, _, _ := strings.Cut(strings.Replace(server.Runtime, "cri-o", "crio", 1), ":")
	isInSocket := func(name string) bool { return strings.Contains(server.CRISocket, name) }
	if !slices.Contains(runtimes, runtime) || isInSocket(runtime) || !slices.ContainsFunc(runtimes, isInSocket) {
		return nil
	}
	return []rule.Finding{warning("cri-socket", []string{server.Name}, fmt.Sprintf(
		"The annotation says %s on %s, but that node runs %s. kubeadm upgrade would use the wrong socket.", text.Show(server.CRISocket), text.Show(server.Name), runtime))}
}

// lacksSocket goes by the kubeadm that made the node. From 1.34 that puts the socket in a file, also in a cluster of 1.33.
func (c *Cluster) lacksSocket(server facts.Server, env rule.Env) bool {
	minor, isKnown := kubeadmconfig.Minor(server.Pods[kubeadmconfig.APIServer].Version())
	if server.CRISocket != "" || !isKnown || minor >= 34 || slices.Contains(c.Config.FeatureGates, "NodeLocalCRISocket") {
		return false
	}
	if kubelet := server.KubeletAt(env.Now); kubelet != nil {
		return !kubelet.HasOwnSocket
	}
	return minor < 33 || slices.ContainsFunc(env.Facts.ControlPlane(), func(other facts.Server) bool { return other.CRISocket != "" })
}

func (c *Cluster) mirrorPods(server facts.Server, now time.Time) (findings []rule.Finding) {
	// A mirror pod is gone for a moment whenever its manifest changes, or its kubelet restarts.
	isSettled := !isRecent(server.Since, now)
	for _, pod := range server.Pods {
		isSettled = isSettled && !isRecent(pod.Changed, now)
	}
	on := " on " + text.Show(server.Name)
	for _, component := range c.Config.Components() {
		field, pod := "pod/"+component.Name, server.Pods[component.Name]
		switch {
		case !pod.Exists() && server.NotReady:
		case !pod.Exists() && isSettled:
			findings = append(findings, lack(field, "This static pod, which kubeadm waits for, has no mirror pod in the API"+on, rule.StopsUpgrade, server.Name))
		case !pod.Exists():
			findings = append(findings, warning(field, []string{server.Name}, "It has no mirror pod"+on+" just now, as happens while pods restart. kubeadm needs it back."))
		case pod.Address == "" && component.Name == kubeadmconfig.APIServer:
			findings = append(findings, lack(field, "It lacks kubeadm's annotation"+on, rule.StopsUpgrade, server.Name))
		case pod.Address == "" && component.Name == kubeadmconfig.Etcd:
			findings = append(findings, lack(field, "It lacks kubeadm's annotation"+on, stopsBoth, server.Name))
		}
	}
	return findings
}

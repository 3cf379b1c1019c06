package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// kubespray is three nodes as kubeadm join leaves them.
type kubespray struct {
	*lab.Cluster
	nodes   []*node
	healthy string
}

func newKubespray(t *testing.T) *kubespray {
	t.Helper()
	founder := foundingNode(t)
	k := &kubespray{Cluster: founder.cluster, healthy: founder.cluster.Config(t)}
	for i, files := range joined {
		n := founder.clone(t)
		n.lay(t, files)
		n.write(t, nodeConfigFile, fixture.InitFile(i+1, n.kubesprayConfig(fmt.Sprint("master0", i+1))))
		if i > 0 {
			lab.Check(t, os.Remove(n.path("/etc/kubernetes/kubelet.conf")))
		}
		k.nodes = append(k.nodes, n)
	}
	return k
}

func (k *kubespray) publishAll(t *testing.T) {
	t.Helper()
	for i, n := range k.nodes {
		n.publish(t, fmt.Sprint("master0", i+1))
	}
}

// upload is what kubespray has each node do.
func (n *node) upload(t *testing.T) lab.Result {
	t.Helper()
	return n.kubeadm(t, "init", "phase", "upload-config", "kubeadm", "--config", nodeConfigFile)
}

// upgradeApply leaves out the phases that need a kubelet or a registry.
func (n *node) upgradeApply(t *testing.T) lab.Result {
	t.Helper()
	return n.kubeadm(t, "upgrade", "apply", "v1.34.3", "--yes", "--force", "--certificate-renewal=false", "--skip-phases=preflight,kubelet-config,addon,post-upgrade")
}

func (k *kubespray) requirePair(t *testing.T, stem string) {
	t.Helper()
	if got, want := k.Config(t), strings.ReplaceAll(k.healthy, "node-master01", stem); got != want {
		t.Fatalf("stored:\n%s\nwant:\n%s", got, want)
	}
}

func TestLatch(t *testing.T) {
	mostlyComputes(t)
	k := newKubespray(t)
	first, third := k.nodes[0], k.nodes[2]
	values := "--values=" + lab.InProject("charts/certlatch/values-kubespray.yaml")
	release, running := k.NewRelease(t), ""
	// step starts from a stored pair that draws no finding, and so is never latched.
	step := func(name, stem string, helmArgs []string, run func(*testing.T)) {
		if installed := fmt.Sprint(helmArgs); installed != running {
			release.Upgrade(t, append(helmArgs, "--set=replicas=1")...)
			running = installed
		}
		t.Run(name, func(t *testing.T) {
			first.store(t, strings.ReplaceAll(k.healthy, "node-master01", stem))
			run(t)
		})
	}
	inTurn := func(stem string) func(*testing.T) {
		return func(t *testing.T) {
			for _, n := range k.nodes {
				n.upload(t).Must(t)
				k.requirePair(t, stem)
			}
			upgrading := first.clone(t)
			upgrading.lay(t, stem)
			upgrading.expectPair(t, stem)
			upgrading.upgradeApply(t).Expect(t, 0, "SUCCESS")
		}
	}

	step("without the latch the fault is planted", "node-master01", []string{"--set=latch.enabled=false"}, func(t *testing.T) {
		third.upload(t).Must(t)
		first.upgradeApply(t).Expect(t, 1, "failed to create etcd client")
	})
	step("audit mode only says so", "node-master01", []string{values, "--set=mode=audit"}, func(t *testing.T) {
		eventually(t, 0, func() lab.Result { return third.upload(t) }).Expect(t, 0, "would keep")
		k.requirePair(t, "node-master03")
	})
	step("with the defaults, the founder's pair stays", "node-master01", nil, func(t *testing.T) {
		inTurn("node-master01")(t)
		awaitMetric(t, release, 2, "certlatch_latched_total")
		third.upload(t).Expect(t, 0, "kept the stored etcd key pair, "+etcdSSL+"node-master01.pem")
		eventually(t, 0, func() lab.Result {
			return k.Command("sh", "-c", lab.Program(t, "kubectl")+" -n kube-system get events --field-selector=reason=Latched | grep node-master02").Run(t)
		})
	})
	step("a shared name stays", "client", []string{"--set=policy.kubeadm.sharedFiles={" + etcdSSL + "client*}"}, inTurn("client"))
	step("a mistyped path gives way to the founder's", "clinet", nil, inTurn("node-master01"))
	step("the token in the warning lets another key pair through", "node-master01", nil, func(t *testing.T) {
		override := overrideIn(t, third.upload(t).Must(t))
		k.Kubectl(t, "annotate", "configmap", "kubeadm-config", override).Must(t)
		third.upload(t).Must(t).Without(t, "kept")
		k.requirePair(t, "node-master03")
		k.Kubectl(t, "annotate", "configmap", "kubeadm-config", "certlatch.io/allow-").Must(t)
	})

	k.publishAll(t)
	strict := []string{values, "--set=policy.kubeadm.denyKubeadmWrites=true"}
	step("with reports and denyKubeadmWrites", "node-master01", strict, inTurn("node-master01"))

	step("a pair that a node could not use is not kept", "node-master01", []string{values}, func(t *testing.T) {
		foreign := third.clone(t)
		foreign.lay(t, "node-master01~ node-master03")
		foreign.publish(t, "master03")
		awaitMetric(t, release, 1, "certlatch_node_findings", `node="master03"`, "etcd-cert-unusable", `action="deny"`)
		third.upload(t).Expect(t, 0, "did not keep")
		k.requirePair(t, "node-master03")
		first.store(t, k.healthy)
		k.publishAll(t)
	})

	step("the pair stays after the founder is replaced", "node-master01", []string{values}, func(t *testing.T) {
		k.Kubectl(t, "delete", "node", "master01").Must(t)
		k.SetNode(t, fixture.ControlPlaneNode("master04", 4, "v1.34.3"))
		awaitMetric(t, release, 0, "certlatch_node_report_overdue", `node="master04"`)
		third.upload(t).Expect(t, 0, "kept the stored etcd key pair")
		k.requirePair(t, "node-master01")

		k.Kubectl(t, "delete", "node", "master04").Must(t)
		k.SetNode(t, fixture.ControlPlaneNode("master01", 1, "v1.34.3"))
		k.publishAll(t)
	})

	step("what it leaves alone", "node-master01", []string{values}, func(t *testing.T) {
		bad := strings.ReplaceAll(k.healthy, "node-master01", "node-master03")
		patchConfig(t, k.Cluster, bad).Expect(t, 1, "is missing on master01 and master02").Without(t, "kept")
		patchConfig(t, k.Cluster, strings.ReplaceAll(k.healthy, "node-master01", "other")).Expect(t, 1, "etcd-file-unavailable")

		for name, text := range map[string]string{
			"another CA":    strings.Replace(bad, "ca.pem", "new-ca.pem", 1),
			"a shared name": strings.ReplaceAll(k.healthy, "node-master01", "client"),
		} {
			lab.Check(t, k.Write("kubeadm", fixture.KubeadmConfig(text)))
			if k.Config(t) != text {
				t.Errorf("the move to %s was rewritten", name)
			}
			first.store(t, k.healthy)
		}

		k.Kubectl(t, "label", "namespace", "kube-system", "certlatch.io/bypass=true").Must(t)
		eventually(t, 0, func() lab.Result { return patchConfig(t, k.Cluster, bad, "--dry-run=server") })
		third.upload(t).Must(t)
		k.requirePair(t, "node-master03")
	})
}

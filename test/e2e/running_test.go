package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// The clusters are model-labelled, and each holds only what shows its fault.
func TestScanAloneSeesWhatTheAPIShows(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct {
		code int
		says string
	}{
		"control-plane-down":       {1, "deny  cluster  server-down\n  cp1: It is not ready."},
		"first-node-half-repaired": {0, "Either may be the stale one, and a node that joins uses both.\n  Nothing shows that 192.0.2.10:6443 answers."},
		"half-upgraded":            {0, "warn  cluster  versions-apart\n  version: The cluster is at 1.34.3, but cp3"},
		"k3s-expiry-event":         {0, "certificates are running out on s1"},
		"k3s-member-down":          {0, "warn  cluster  server-down\n  s2: "},
		"stale-cri-socket":         {0, "dockershim.sock on cp2, but that node runs containerd"},
	} {
		t.Run(name, func(t *testing.T) {
			mostlyComputes(t)
			cluster := clusters.Borrow(t)
			cluster.Kubectl(t, "create", "--namespace=", "--validate=false", "--filename=testdata/clusters/"+name+".yaml").Must(t)
			if strings.HasPrefix(name, "k3s") {
				lab.Check(t, cluster.Write("k3s-supervisor@s1", fixture.Serving(fixture.NewCA("ca"), fixture.Leaf{Names: fixture.Names()})))
			}
			scan(t, cluster, "--to=next", "--observe=0").Expect(t, want.code, want.says, fmt.Sprintf("%d denied, %d warned", want.code, 1-want.code))
		})
	}
}

func TestWhatKubeadmNeedsIsWhatKubeadmMade(t *testing.T) {
	mostlyComputes(t)
	n := foundingNode(t)
	cluster := n.cluster
	cluster.Kubectl(t, "delete", "nodes", "master02", "master03").Must(t)
	cluster.Kubectl(t, "delete", "configmap", "cluster-info", "--namespace=kube-public").Must(t)
	n.initPhases(t, "bootstrap-token")
	cluster.Kubectl(t, "delete", "pods", "--all", "--force").Must(t)
	for _, file := range fixture.Must(filepath.Glob(n.path("/etc/kubernetes/manifests/*"))) {
		var mirror corev1.Pod
		lab.Check(t, yaml.Unmarshal(lab.ReadFile(t, file), &mirror))
		metav1.SetMetaDataAnnotation(&mirror.ObjectMeta, corev1.MirrorPodAnnotationKey, "1")
		mirror.Name, mirror.Spec.NodeName = mirror.Name+"-master01", "master01"
		fixture.Must(cluster.Core.Pods(metav1.NamespaceSystem).Create(t.Context(), &mirror, metav1.CreateOptions{}))
	}
	scan(t, cluster, "--to=next").Expect(t, 0, "no findings", "1 node's pods")

	cluster.Kubectl(t, "label", "node", "master01", "node-role.kubernetes.io/control-plane-").Must(t)
	scan(t, cluster).Expect(t, 0, "\nmaster01 ", "master01 runs an API server, and lacks that label")
	cluster.Kubectl(t, "label", "node", "master01", "node-role.kubernetes.io/control-plane=").Must(t)

	cluster.Kubectl(t, "delete", "rolebinding", "kubeadm:nodes-kubeadm-config").Must(t)
	scan(t, cluster, "--to=next").Expect(t, 0, "rolebinding/kubeadm:nodes-kubeadm-config", "the next join would fail", "0 denied, 1 warned")
	cluster.Kubectl(t, "delete", "configmap", "kubelet-config").Must(t)
	scan(t, cluster, "--to=next").Expect(t, 1, "configmap/kubelet-config: It is missing")

	release := cluster.Install(t, "--set=replicas=1")
	awaitMetric(t, release, 2, "certlatch_cluster_findings", "kubeadm-needs")
	awaitMetric(t, release, 1, "certlatch_facts_synced")

	cluster.Kubectl(t, "delete", "clusterrolebinding", "kubeadm:cluster-admins").Must(t)
	eventually(t, 2, func() lab.Result { return scan(t, cluster, "--kubeconfig", n.path("/etc/kubernetes/admin.conf")) }).Expect(t, 2, "kubeadm:cluster-admins", "super-admin.conf")
	scan(t, cluster, "--to=next").Expect(t, 1, "clusterrolebinding/kubeadm:cluster-admins")
}

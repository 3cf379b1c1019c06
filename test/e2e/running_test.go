package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// loadCluster stores the Nodes and objects of a file, and for k3s a serving Secret. The files are model-labelled.
func loadCluster(t *testing.T, name string) *lab.Cluster {
	t.Helper()
	cluster := clusters.Borrow(t)
	cluster.Kubectl(t, "create", "--namespace=", "--validate=false", "--filename=testdata/clusters/"+name+".yaml").Must(t)
	if strings.HasPrefix(name, "k3s") {
		names := fixture.Names("s1", "s2", "s3", "192.0.2.10", "192.0.2.11", "192.0.2.12")
		if name == "k3s-name-of-a-server" {
			names = slices.DeleteFunc(names, func(name string) bool { return name == "192.0.2.10" })
		}
		lab.Check(t, cluster.Write("k3s-supervisor@s1", fixture.Serving(fixture.NewCA("ca"), fixture.Leaf{Names: names})))
	}
	return cluster
}

func TestScanAloneSeesWhatTheAPIShows(t *testing.T) {
	t.Parallel()
	// Each cluster has one fault. These are its action, its rule and a fact that the message must have.
	for name, want := range map[string][3]string{
		"control-plane-down":       {"deny", "server-down", "not ready"},
		"first-node-half-repaired": {"warn", "cluster-info-stale", "192.0.2.10:6443"},
		"half-upgraded":            {"warn", "versions-apart", "cp3"},
		"stale-cri-socket":         {"warn", "kubeadm-needs", "dockershim.sock on cp2"},
		"k3s-expiry-event":         {"warn", "node-cert-unusable", "s1"},
		"k3s-member-down":          {"warn", "server-down", "etcd"},
		"k3s-kubelet-arg":          {"deny", "argument-removed", "kubelet"},
		"k3s-cis-profile":          {"deny", "argument-removed", "cis-1.23"},
		"k3s-rotation-under-way":   {"deny", "server-settings-differ", "rotation"},
		"k3s-etcd-3.6":             {"warn", "upgrade-hazard", "3.5.26"},
		"k3s-name-of-a-server":     {"warn", "serving-san-missing", "192.0.2.10"},
	} {
		t.Run(name, func(t *testing.T) {
			mostlyComputes(t)
			code := map[string]int{"deny": 1, "warn": 0}[want[0]]
			found := findingsIn(t, scan(t, loadCluster(t, name), "--to=next", "--observe=0", "--output=json").Expect(t, code))
			isOther := func(f finding) bool { return f.Action != want[0] || f.Rule != want[1] }
			hasTheFact := func(f finding) bool { return strings.Contains(f.Message, want[2]) }
			if slices.ContainsFunc(found, isOther) || !slices.ContainsFunc(found, hasTheFact) {
				t.Errorf("got %+v", found)
			}
		})
	}
}

func TestWhichOfK3ssEventsOnExpiryCount(t *testing.T) {
	mostlyComputes(t)
	cluster := loadCluster(t, "k3s-rotation-under-way")
	for i, event := range []struct{ node, reason, message string }{
		{"s1", "CertificateExpirationWarning", "api-server/client-kube-apiserver.crt will expire"},
		{"s1", "CertificateExpirationOK", ""},
		{"s2", "CertificateExpirationWarning", "kube-proxy/client-kube-proxy.crt will expire, k3s-controller/client-k3s-controller.crt will expire"},
		{"s3", "CACertificateExpirationWarning", "certificate-authority/server-ca.crt will expire"},
	} {
		fixture.Must(cluster.Core.Events(metav1.NamespaceDefault).Create(t.Context(), &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("event", i)}, InvolvedObject: corev1.ObjectReference{Kind: "Node", Name: event.node},
			Reason: event.reason, Message: event.message, LastTimestamp: metav1.NewTime(fixture.Founded.Add(time.Duration(i) * time.Minute)),
		}, metav1.CreateOptions{}))
	}
	scan(t, cluster, "--observe=0").Expect(t, 0, "CACertificateExpirationWarning: This Event on s3 ", "0 denied, 1 warned")
	scan(t, cluster, "--observe=0", "--to=1.99").Expect(t, 1, "what changes after 1.37", "the servers' files")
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
	scan(t, cluster, "--to=next").Expect(t, 0, "no known blocker.")

	cluster.Kubectl(t, "label", "node", "master01", "node-role.kubernetes.io/control-plane-").Must(t)
	scan(t, cluster).Expect(t, 0, "\nmaster01 ", "master01 runs an API server, and lacks that label")
	cluster.Kubectl(t, "label", "node", "master01", "node-role.kubernetes.io/control-plane=").Must(t)

	cluster.Kubectl(t, "delete", "rolebinding", "kubeadm:nodes-kubeadm-config").Must(t)
	scan(t, cluster, "--to=next").Expect(t, 0, "rolebinding/kubeadm:nodes-kubeadm-config", "the next join would fail", "with 1 warning.")
	cluster.Kubectl(t, "delete", "configmap", "kubelet-config").Must(t)
	scan(t, cluster, "--to=next").Expect(t, 1, "configmap/kubelet-config: It is missing")

	release := cluster.Install(t, "--set=replicas=1")
	awaitMetric(t, release, 2, "certlatch_cluster_findings", "kubeadm-needs")
	awaitMetric(t, release, 1, "certlatch_facts_synced")

	cluster.Kubectl(t, "delete", "clusterrolebinding", "kubeadm:cluster-admins").Must(t)
	eventually(t, 2, func() lab.Result { return scan(t, cluster, "--kubeconfig", n.path("/etc/kubernetes/admin.conf")) }).Expect(t, 2, "kubeadm:cluster-admins", "super-admin.conf")
	scan(t, cluster, "--to=next").Expect(t, 1, "clusterrolebinding/kubeadm:cluster-admins")
}

func TestADatabaseNearItsQuota(t *testing.T) {
	mostlyComputes(t)
	cluster := loadCluster(t, "k3s-member-down")
	scan(t, cluster, "--to=next", "--observe=0").Without(t, "of its quota")
	cluster.Kubectl(t, "annotate", "nodes", "--all", "--overwrite", `k3s.io/node-args=["server","--etcd-arg","quota-backend-bytes=100000"]`).Must(t)
	scan(t, cluster, "--to=next", "--observe=0").Expect(t, 0, "etcd-members-wrong", "of its quota")
}

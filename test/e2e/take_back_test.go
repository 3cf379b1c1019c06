package e2e

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// mirrorAPIServers stores a mirror pod with these flags for each of master01 to master03.
func mirrorAPIServers(t *testing.T, cluster *lab.Cluster, flags ...string) {
	t.Helper()
	for _, name := range []string{"master01", "master02", "master03"} {
		_, err := cluster.Core.Pods(metav1.NamespaceSystem).Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Name:        "kube-apiserver-" + name,
				Labels:      map[string]string{"component": "kube-apiserver", "tier": "control-plane"},
				Annotations: map[string]string{corev1.MirrorPodAnnotationKey: "1"},
			},
			Spec: corev1.PodSpec{NodeName: name, Containers: []corev1.Container{{Name: "kube-apiserver", Image: "a", Args: flags}}},
		}, metav1.CreateOptions{})
		lab.Check(t, err)
	}
}

func TestAnEditCanBeTakenBack(t *testing.T) {
	mostlyComputes(t)
	cluster := healthyCluster(t)
	mirrorAPIServers(t, cluster, "--service-cluster-ip-range=10.96.0.0/12",
		"--etcd-certfile="+fixture.EtcdDir+"node-master01.pem", "--etcd-keyfile="+fixture.EtcdDir+"node-master01-key.pem")
	release := cluster.Install(t, "--set=replicas=1,askServers=false")

	mistyped := strings.ReplaceAll(goodConfig, "node-master01", "clinet")
	patchConfig(t, cluster, mistyped).Expect(t, 0, "Warning", "clinet.pem")
	patchConfig(t, cluster, goodConfig).Must(t).Without(t, "Warning")

	patchConfig(t, cluster, mistyped).Must(t)
	lab.Check(t, cluster.Write("kubeadm-new", fixture.KubeadmConfig(goodConfig)))
	if stored := cluster.Config(t); stored != goodConfig {
		t.Errorf("kubeadm's upload was rewritten:\n%s", stored)
	}

	patchConfig(t, cluster, goodConfig+"networking: {serviceSubnet: 10.70.0.0/16}\n").Expect(t, 0, "network-identity-changed")
	patchConfig(t, cluster, goodConfig).Must(t).Without(t, "Warning")

	// A node restarts after the edit, and takes the webhook's pod and a mirror pod with it.
	patchConfig(t, cluster, goodConfig+"apiServer: {extraArgs: {encryption-provider-config: "+fixture.EtcdDir+"seal.yaml}}\n").Must(t)
	cluster.Kubectl(t, "delete", "pod", "kube-apiserver-master02", "--force").Must(t)
	release.Roll(t)
	patchConfig(t, cluster, badConfig, "--dry-run=server").Expect(t, 1, "etcd-cert-node-specific")
	patchConfig(t, cluster, goodConfig).Expect(t, 0, "Warning", "encryption-dropped")
}

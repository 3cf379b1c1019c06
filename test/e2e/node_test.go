package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

const (
	etcdSSL        = "/etc/ssl/etcd/ssl/"
	nodeConfigFile = "/etc/kubernetes/kubeadm-config.yaml"
)

// uploadConfig has real kubeadm store a configuration. Its field manager is its file name, here kubeadm-1.34 or the like.
func uploadConfig(t *testing.T, cluster *lab.Cluster, version, text string) lab.Result {
	t.Helper()
	file := fixture.InitFile(1, text)
	if version == lab.Newest {
		// Only v1beta4 can shorten the minute for which a denied kubeadm retries.
		file = []byte(strings.NewReplacer("v1beta3", "v1beta4", "kind: InitConfiguration", "kind: InitConfiguration\ntimeouts: {kubernetesAPICall: 5s}").Replace(string(file)))
	}
	return cluster.Command(lab.Program(t, "kubeadm-"+version), "init", "phase", "upload-config", "kubeadm",
		"--config", tempFile(t, "kubeadm.yaml", file), "--kubeconfig", cluster.Kubeconfig).Run(t)
}

// node is the file system of a control-plane node, made by real kubeadm phases.
type node struct {
	root string
	// version is that of its kubeadm, or empty for the newest.
	version string
	// etcdCA signs both the node's pair and etcd's.
	etcdCA          *fixture.Pair
	etcdURL, apiURL string
	serviceRange    string
	cluster         *lab.Cluster
}

func (n *node) path(file string) string { return filepath.Join(n.root, file) }

func (n *node) write(t *testing.T, file string, data []byte) {
	t.Helper()
	lab.WriteFile(t, n.path(file), data)
}

func (n *node) replaceIn(t *testing.T, file, from, to string) {
	t.Helper()
	content := string(lab.ReadFile(t, n.path(file)))
	if !strings.Contains(content, from) {
		t.Fatalf("%s lacks %q:\n%s", file, from, content)
	}
	n.write(t, file, []byte(strings.Replace(content, from, to, 1)))
}

func (n *node) writePair(t *testing.T, host string, pair *fixture.Pair) {
	t.Helper()
	n.write(t, etcdSSL+"node-"+host+".pem", pair.CertPEM)
	n.write(t, etcdSSL+"node-"+host+"-key.pem", pair.KeyPEM)
}

// link does what kubespray does from 2.26.1: absolute links from another node's names to this one's pair.
func (n *node) link(t *testing.T, other, own string) {
	t.Helper()
	for _, suffix := range []string{".pem", "-key.pem"} {
		lab.Check(t, os.Symlink(etcdSSL+"node-"+own+suffix, n.path(etcdSSL+"node-"+other+suffix)))
	}
}

// clone returns a copy of the node for a test to damage.
func (n *node) clone(t *testing.T) *node {
	t.Helper()
	copied := *n
	copied.root = t.TempDir()
	lab.Command{Path: "cp", Args: []string{"-a", n.root + "/.", copied.root}}.Run(t).Must(t)
	return &copied
}

func (n *node) kubeadm(t *testing.T, args ...string) lab.Result {
	t.Helper()
	return lab.Command{
		Path: lab.Program(t, "kubeadm-"+cmp.Or(n.version, lab.Newest)), Args: append([]string{"--rootfs", n.root}, args...),
		Env: []string{"NO_PROXY=*", "KUBECONFIG="},
	}.Run(t)
}

func (n *node) initPhases(t *testing.T, phases ...string) {
	t.Helper()
	for _, phase := range phases {
		n.kubeadm(t, append(append([]string{"init", "phase"}, strings.Fields(phase)...), "--config", nodeConfigFile)...).Must(t)
	}
}

func (n *node) upgrade(t *testing.T, args ...string) lab.Result {
	t.Helper()
	lab.Check(t, os.RemoveAll(n.path("/etc/kubernetes/tmp")))
	return n.kubeadm(t, append([]string{"upgrade", "node", "phase", "control-plane", "--certificate-renewal=false"}, args...)...)
}

func (n *node) store(t *testing.T, text string) {
	t.Helper()
	lab.Check(t, n.cluster.Write("kubeadm", fixture.KubeadmConfig(text)))
}

// kubesprayConfig has the shape of kubespray's: its own pair, arguments, volumes and names.
func (n *node) kubesprayConfig(host string) string {
	return fmt.Sprintf(`apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
clusterName: cluster.local
controlPlaneEndpoint: %[1]s
certificateValidityPeriod: 8760h
encryptionAlgorithm: ECDSA-P256
etcd:
  external:
    endpoints: [%[2]q]
    caFile: /etc/ssl/etcd/ssl/ca.pem
    certFile: /etc/ssl/etcd/ssl/node-%[3]s.pem
    keyFile: /etc/ssl/etcd/ssl/node-%[3]s-key.pem
networking: {podSubnet: 10.233.64.0/18, serviceSubnet: %[4]s}
apiServer:
  certSANs: [master01, master02, master03, LB.example.com]
  extraArgs:
  - {name: bind-address, value: "::"}
  - {name: profiling, value: "False"}
  extraVolumes:
  - {name: audit-logs, hostPath: /var/log/audit, mountPath: /var/log/audit, readOnly: false}
scheduler:
  extraArgs:
  - {name: profiling, value: "False"}
`, n.apiURL, n.etcdURL, host, n.serviceRange)
}

func startTLSEtcd(t *testing.T, serverCA, clientCA *fixture.Pair) string {
	t.Helper()
	address := lab.NewAddress(t)
	host, _ := lab.Split(address)
	return lab.StartEtcd(t, address, serverCA.Issue(fixture.Leaf{CommonName: "etcd", Names: []string{host}}), clientCA.CertPEM)
}

// foundingNode is master01 of a kubespray cluster, with its API server and a TLS etcd running.
func foundingNode(t *testing.T) *node {
	t.Helper()
	needRoot(t, "kubeadm --rootfs")
	n := &node{root: t.TempDir(), etcdCA: fixture.NewCA("etcd-ca"), apiURL: lab.NewAddress(t), serviceRange: lab.NewServiceRange()}
	n.etcdURL = startTLSEtcd(t, n.etcdCA, n.etcdCA)
	n.write(t, etcdSSL+"ca.pem", n.etcdCA.CertPEM)
	n.writePair(t, "master01", n.etcdCA.Issue(fixture.Leaf{CommonName: "etcd-node-master01"}))
	n.write(t, nodeConfigFile, fixture.InitFile(1, n.kubesprayConfig("master01")))
	n.initPhases(t, "certs all", "kubeconfig all", "control-plane all")
	// upgrade apply takes the socket off the Node, and reads it here from then on.
	n.write(t, "/var/lib/kubelet/instance-config.yaml", []byte("containerRuntimeEndpoint: unix:///run/absent.sock\n"))
	// kubeadm points these at the advertised address, which is only data, and upgrade node would dial it.
	for _, name := range []string{"kubelet", "controller-manager", "scheduler"} {
		file := "/etc/kubernetes/" + name + ".conf"
		n.write(t, file, regexp.MustCompile(`server: .*`).ReplaceAll(lab.ReadFile(t, n.path(file)), []byte("server: https://"+n.apiURL)))
	}

	n.cluster = lab.StartCluster(t, lab.ClusterOptions{Address: n.apiURL, ServiceRange: n.serviceRange, PKI: n.path("/etc/kubernetes/pki")})
	n.cluster.Found(t)
	for _, component := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		_, err := n.cluster.Core.Pods(metav1.NamespaceSystem).Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Name: component + "-master01", Labels: map[string]string{"component": component, "tier": "control-plane"},
				Annotations: map[string]string{
					"kubernetes.io/config.hash": "1", "kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint": "192.0.2.10:6443",
				},
			},
			Spec: corev1.PodSpec{NodeName: "master01", Containers: []corev1.Container{{Name: component, Image: component}}},
		}, metav1.CreateOptions{})
		lab.Check(t, err)
	}
	n.initPhases(t, "upload-config all", "addon all")
	return n
}

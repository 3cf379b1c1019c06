package e2e

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// An EndpointSlice may hold no loopback address, so these are in a network namespace of the test's own.
var hosts = []string{"198.18.0.11", "198.18.0.12", "198.18.0.13"}

// inOwnNetwork runs the test again in a namespace with no way out, and is true only there.
func inOwnNetwork(t *testing.T) bool {
	t.Helper()
	needRoot(t, "a network namespace")
	ip := installed(t, "ip", "iproute2")
	if os.Getenv("IN_OWN_NETWORK") != "" {
		lab.Command{Path: ip, Args: []string{"-batch", "-"}, Stdin: []byte("link set lo up\naddress add 198.18.0.1/24 dev lo\n")}.Run(t).Must(t)
		return true
	}
	// Nothing can be downloaded there.
	for _, dir := range []string{"cmd/webhook", lab.Old.Dir(), lab.Queued.Dir(), lab.Wildcard.Dir()} {
		lab.Build(t, dir)
	}
	mostlyComputes(t)
	lab.Command{Path: os.Args[0], Args: []string{"-test.run=^" + t.Name() + "$"}, Env: []string{"IN_OWN_NETWORK=1"}, OwnNetwork: true, Limit: 10 * time.Minute}.Run(t).Expect(t, 0, "PASS")
	return false
}

func pkiFor(t *testing.T, ca *fixture.Pair, host string, days int) string {
	dir, serving := t.TempDir(), ca.Issue(fixture.Leaf{Names: []string{"kubernetes", "api.example.com", host}, NotAfter: fixture.InDays(days)})
	for name, content := range map[string][]byte{"ca.crt": ca.CertPEM, "apiserver.crt": serving.CertPEM, "apiserver.key": serving.KeyPEM} {
		lab.WriteFile(t, filepath.Join(dir, name), content)
	}
	return dir
}

// list puts the hosts into the EndpointSlice of the API servers.
func list(t *testing.T, cluster *lab.Cluster, port int32) {
	slice := discoveryv1.EndpointSlice{
		TypeMeta:   metav1.TypeMeta{APIVersion: "discovery.k8s.io/v1", Kind: "EndpointSlice"},
		ObjectMeta: metav1.ObjectMeta{Name: "kubernetes"}, AddressType: discoveryv1.AddressTypeIPv4, Ports: []discoveryv1.EndpointPort{{Port: &port}},
	}
	for _, host := range hosts {
		slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{host}})
	}
	cluster.KubectlWith(t, fixture.JSON(slice), "apply", "--namespace=default", "--filename=-").Must(t)
}

func nodeAt(name, host, version string) *corev1.Node {
	node := fixture.ControlPlaneNode(name, 1, version)
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: host}}
	return node
}

func TestAskingEachAPIServer(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	ca, seal := fixture.NewCA("kubernetes"), fixture.AESCBC("key1", fixture.NewSecret())
	var firstPKI string
	start := func(i, days int, o lab.ClusterOptions, providers string) *lab.Cluster {
		o.Address, o.PKI = hosts[i]+":6443", pkiFor(t, ca, hosts[i], days)
		firstPKI = cmp.Or(firstPKI, o.PKI)
		o.Args = []string{"--encryption-provider-config=" + tempFile(t, "seal.yaml", fixture.EncryptionFile(providers))}
		return lab.StartCluster(t, o)
	}
	cluster := start(0, 365, lab.ClusterOptions{}, seal)
	second, third := start(1, 365, lab.ClusterOptions{Joins: cluster}, seal), start(2, 365, lab.ClusterOptions{Joins: cluster}, seal)
	lab.Check(t, cluster.Write("kubeadm", fixture.KubeadmConfig(regexp.MustCompile(`(?s)  certSANs.*?  extraArgs`).ReplaceAllString(stackedConfig, "  extraArgs"))))
	for i, host := range hosts {
		cluster.SetNode(t, nodeAt(nameOf(i), host, "v1.34.3"))
		flags := strings.Fields("--tls-cert-file=$apiserver.crt --tls-private-key-file=$apiserver.key --encryption-provider-config=$encryption.yaml " +
			"--etcd-servers=https://127.0.0.1:2379 --etcd-cafile=$etcd/ca.crt --etcd-certfile=$apiserver-etcd-client.crt --etcd-keyfile=$apiserver-etcd-client.key")
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Name: "kube-apiserver-" + nameOf(i), Labels: map[string]string{"component": "kube-apiserver", "tier": "control-plane"},
				Annotations: map[string]string{corev1.MirrorPodAnnotationKey: "1"},
			},
			Spec: corev1.PodSpec{NodeName: nameOf(i), Containers: []corev1.Container{{Name: "kube-apiserver", Image: "kube-apiserver:v1.34.3"}}},
		}
		for _, flag := range flags {
			pod.Spec.Containers[0].Command = append(pod.Spec.Containers[0].Command, strings.Replace(flag, "$", pki, 1))
		}
		fixture.Must(cluster.Core.Pods(metav1.NamespaceSystem).Create(t.Context(), pod, metav1.CreateOptions{}))
	}
	list(t, cluster, 6443)
	expiry := fixture.Must(certutil.CertsFromFile(firstPKI + "/apiserver.crt"))[0].NotAfter
	scan(t, cluster).Expect(t, 0, "no findings", "3 Nodes", "3 API servers", expiry.UTC().Format(time.DateOnly))
	scan(t, cluster, "--ask-servers=false").Expect(t, 0, "No API server was asked").Without(t, "3 API servers")

	t.Run("a certificate with ten days left, and a token key of its own", func(t *testing.T) {
		second.StopAPIServer()
		third.StopAPIServer()
		defer start(1, 10, lab.ClusterOptions{Joins: cluster}, seal+", "+fixture.AESCBC("next", fixture.NewSecret())).StopAPIServer()
		defer start(2, 365, lab.ClusterOptions{Joins: cluster, AccountKey: fixture.NewCA("own").KeyPEM}, seal).StopAPIServer()
		scan(t, cluster).Expect(t, 1, "node/master02  node-cert-unusable", "master03 uses a service account signing key", "The one that runs on master02 is not", "1 denied, 2 warned").Without(t, "sha256")

		release := cluster.Install(t, "--set=replicas=1")
		awaitMetric(t, release, 1, "certlatch_node_findings", `node="master03"`, "server-keys-differ", `action="deny"`)
		awaitMetric(t, release, 0, "certlatch_node_findings", `node="master01"`, `action="deny"`)
		awaitMetric(t, release, 1, "certlatch_facts_synced")
		if end := release.Metric(t, "certlatch_node_expiry_timestamp_seconds", `node="master02"`); int64(end) > fixture.InDays(10).Unix() {
			t.Errorf("the certificate ends at %v", end)
		}
	})

	t.Run("a foreign server is sent no credential", func(t *testing.T) {
		foreign := fixture.NewCA("kubernetes").Issue(fixture.Leaf{Names: []string{"kubernetes", "api.example.com", hosts[1]}}).TLS()
		listener := fixture.Must(tls.Listen("tcp", hosts[1]+":6443", &tls.Config{Certificates: []tls.Certificate{foreign}, ClientAuth: tls.RequestClientCert}))
		defer listener.Close()
		scanning := cluster.Command(lab.Certlatch(t), "scan").Start(t)
		conn := fixture.Must(listener.Accept()).(*tls.Conn)
		defer conn.Close()
		if err := conn.Handshake(); err == nil || len(conn.ConnectionState().PeerCertificates) > 0 {
			t.Error("the client went on with the handshake")
		}
		scanning.Wait(t, lab.Patience).Expect(t, 0, "on master02: its certificate did not verify", "on master03: it cannot be reached")
	})

	t.Run("servers that hang share one timeout", func(t *testing.T) {
		var listeners []net.Listener
		for _, host := range hosts[1:] {
			listeners = append(listeners, fixture.Must(net.Listen("tcp", host+":6443")))
		}
		scanning := cluster.Command(lab.Certlatch(t), "scan").Start(t)
		conns := []net.Conn{fixture.Must(listeners[0].Accept()), fixture.Must(listeners[1].Accept())}
		for i, conn := range conns {
			lab.Check(t, conn.SetDeadline(time.Now().Add(100*time.Millisecond)))
			if _, err := io.ReadAll(conn); !errors.Is(err, os.ErrDeadlineExceeded) {
				t.Errorf("connection %d was given up before the other one was made", i)
			}
		}
		scanning.Wait(t, lab.Patience).Expect(t, 0, "on master02 and master03: it cannot be reached")
	})

	t.Run("a webhook that reaches no server says so", func(t *testing.T) {
		const closedPort = 6444
		list(t, cluster, closedPort)
		release := cluster.Install(t, "--set=replicas=1")
		// CertlatchFactsMissing fires on this.
		if synced := release.Metric(t, "certlatch_facts_synced"); synced != 0 {
			t.Errorf("certlatch_facts_synced is %v", synced)
		}
		if log := release.Pods()[0].Output(); !strings.Contains(log, "cannot be reached") {
			t.Errorf("the log lacks the cause:\n%s", log)
		}
	})
}

func TestAskingAK3sServerLeavesItsSecretAlone(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	ca := fixture.NewCA("k3s-server-ca")
	address := lab.NewAddress(t)
	host, _ := lab.Split(address)
	cluster := lab.StartCluster(t, lab.ClusterOptions{Address: address, PKI: pkiFor(t, ca, host, 365)})
	list(t, cluster, 6443)
	for i, library := range []lab.Library{lab.Old, lab.Queued, lab.Wildcard} {
		t.Run(string(library), func(t *testing.T) {
			k := newK3s(t, cluster, "k3s-serving")
			server := k.join(lab.Server{Library: library, CA: ca, Address: hosts[i] + ":6443"})
			cluster.SetNode(t, nodeAt(server.Name, hosts[i], "v1.34.2+k3s1"))
			unchangedBy := func(says string) {
				k.ledger.AwaitQuiet(t, 2*time.Second)
				before := fixture.Must(k.get()).ResourceVersion
				k.scan("--observe=0").Expect(t, 0, says)
				k.ledger.AwaitQuiet(t, 2*time.Second)
				if fixture.Must(k.get()).ResourceVersion != before {
					t.Errorf("the scan that says %q changed the Secret", says)
				}
			}
			unchangedBy("a connection could add its address to k3s-serving")

			// Any other client adds it.
			lab.Eventually(t, lab.Patience, func() error {
				_, err := server.Ask("localhost")
				return cmp.Or(err, k.mustLeaf().VerifyHostname(hosts[i]))
			})
			unchangedBy("1 API server")
		})
	}
}

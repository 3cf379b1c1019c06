package e2e

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// stackedEtcd is a node that kubeadm made, whose etcd certificate is good for one loopback host.
type stackedEtcd struct {
	*node
	host, config string
}

func newStackedEtcd(t *testing.T) *stackedEtcd {
	s := &stackedEtcd{node: &node{root: t.TempDir()}, host: lab.NewHost()}
	s.config = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: v1.34.3\nencryptionAlgorithm: ECDSA-P256\n" +
		"etcd:\n  local:\n    serverCertSANs: [" + s.host + "]\n"
	s.write(t, nodeConfigFile, fixture.InitFile(1, s.config))
	s.initPhases(t, "certs all", "etcd local", "control-plane all")
	return s
}

func (s *stackedEtcd) file(name string) string { return s.path(pki + "etcd/" + name) }

// start runs a member that listens on one port, and tells the others of another.
func (s *stackedEtcd) start(t *testing.T, port, advertisedPort int) {
	peer := "http://" + lab.NewAddress(t)
	etcd := lab.Command{Path: lab.Program(t, "etcd"), Args: []string{
		"--data-dir=" + t.TempDir(), "--unsafe-no-fsync", "--client-cert-auth", "--trusted-ca-file=" + s.file("ca.crt"),
		"--cert-file=" + s.file("server.crt"), "--key-file=" + s.file("server.key"),
		"--listen-client-urls=" + s.url(port), "--advertise-client-urls=" + s.url(advertisedPort),
		"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
	}}.Start(t)
	etcd.WaitUntil(t, func() error { return lab.Listens(s.address(port)) })
	eventually(t, 0, func() lab.Result { return s.etcdctl(t, port, "endpoint", "health") })
}

func (s *stackedEtcd) address(port int) string { return fmt.Sprint(s.host, ":", port) }
func (s *stackedEtcd) url(port int) string     { return "https://" + s.address(port) }

func (s *stackedEtcd) etcdctl(t *testing.T, port int, args ...string) lab.Result {
	return lab.Command{Path: lab.Program(t, "etcdctl"), Args: append(args, "--endpoints="+s.url(port),
		"--cacert="+s.file("ca.crt"), "--cert="+s.file("healthcheck-client.crt"), "--key="+s.file("healthcheck-client.key"))}.Run(t)
}

func (s *stackedEtcd) ask(t *testing.T, port int) lab.Result {
	stored := s.config + "    extraArgs: [{name: advertise-client-urls, value: '" + s.url(port) + "'}]\n"
	return s.preflight(t, "--config="+tempFile(t, "stored.yaml", []byte(stored)))
}

func TestWhatEtcdAnswersIsRead(t *testing.T) {
	mostlyWaits(t)
	needRoot(t, "kubeadm --rootfs")
	s := newStackedEtcd(t)

	t.Run("no leader", func(t *testing.T) {
		s.start(t, 12379, 12379)
		s.ask(t, 12379).Must(t).Without(t, "etcd-handshake", "members and alarms")
		s.etcdctl(t, 12379, "member", "add", "ghost", "--peer-urls=http://"+lab.NewAddress(t)).Must(t)
		eventually(t, 1, func() lab.Result { return s.ask(t, 12379) }).Expect(t, 1, "etcd-handshake", "no leader")
	})

	t.Run("a member that cannot be reached where it says", func(t *testing.T) {
		s.start(t, 12380, 12381)
		s.ask(t, 12380).Expect(t, 1, "etcd-handshake", s.url(12381)+" is unreachable")
	})

	t.Run("a server that answers 503 to everything", func(t *testing.T) {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}))
		lab.Check(t, server.Listener.Close())
		server.Listener, server.EnableHTTP2 = fixture.Must(net.Listen("tcp", s.address(12382))), true
		server.TLS = &tls.Config{Certificates: []tls.Certificate{fixture.Must(tls.LoadX509KeyPair(s.file("server.crt"), s.file("server.key")))}}
		server.StartTLS()
		defer server.Close()
		s.ask(t, 12382).Expect(t, 0, "Not checked", "members and alarms", "503")
	})
}

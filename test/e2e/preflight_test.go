package e2e

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// preflight also checks that the run changed nothing under the root.
func (n *node) preflight(t *testing.T, args ...string) lab.Result {
	t.Helper()
	list := lab.Command{Path: "find", Args: []string{n.root, "-printf", `%p %s %m %T@ %C@\n`}}
	before := list.Run(t).Must(t).Stdout
	result := certlatch(t, append([]string{"preflight", "--root", n.root}, args...)...)
	if after := list.Run(t).Must(t).Stdout; after != before {
		t.Errorf("preflight changed the root:\n%s\nto:\n%s", before, after)
	}
	return result.Without(t, "PRIVATE KEY")
}

// withEndpoints runs preflight as if the stored configuration had other etcd endpoints.
func (n *node) withEndpoints(t *testing.T, endpoints []string, args ...string) lab.Result {
	t.Helper()
	config := strings.Replace(n.kubesprayConfig("master01"), n.etcdURL, strings.Join(endpoints, `","`), 1)
	return n.preflight(t, append(args, "--config", tempFile(t, "stored.yaml", []byte(config)))...)
}

// asKubernetes follows another address in a kubeconfig, so that the certificate need not have that.
const asKubernetes = "\n    tls-server-name: kubernetes"

// hangingAddress accepts connections and never answers.
func hangingAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", lab.NewHost()+":0")
	lab.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}

func TestPreflightWithExternalEtcd(t *testing.T) {
	mostlyComputes(t)
	founder := foundingNode(t)
	healthy := founder.cluster.Config(t)
	step := func(name string, run func(*testing.T, *node)) {
		t.Run(name, func(t *testing.T) {
			founder.store(t, healthy)
			run(t, founder.clone(t))
		})
	}

	step("healthy founder", func(t *testing.T, n *node) {
		n.preflight(t, "--fail-on=warn").Expect(t, 0, "no findings")
	})

	step("healthy node that is not the founder", func(t *testing.T, n *node) {
		n.writePair(t, "master02", n.etcdCA.Issue(fixture.Leaf{}))
		// Without a load balancer, kubespray makes each node's own address the endpoint.
		n.write(t, nodeConfigFile, fixture.InitFile(2, strings.Replace(n.kubesprayConfig("master02"), n.apiURL, "192.0.2.11:6443", 1)))
		runIn(t, n.path("/etc/kubernetes"), "rm", "kubelet.conf", "pki/apiserver.crt", "pki/apiserver.key")
		host, _ := lab.Split(n.apiURL)
		n.replaceIn(t, nodeConfigFile, "certSANs: [", "certSANs: [192.0.2.10, "+host+", ")
		n.initPhases(t, "certs apiserver", "kubeconfig kubelet", "control-plane all")
		n.replaceIn(t, nodeConfigFile, "192.0.2.10, "+host+", ", "")
		n.store(t, strings.Replace(healthy, n.apiURL, "192.0.2.10:6443", 1))
		n.preflight(t, "--fail-on=warn").Expect(t, 0, "no findings")

		n.replaceIn(t, nodeConfigFile, "10.233.64.0/18", "10.233.128.0/18")
		n.preflight(t).Expect(t, 0, "networking.podSubnet", "would also change controlPlaneEndpoint, etcd.external.certFile and etcd.external.keyFile").
			Without(t, "upload-config")
	})

	step("another node's file, then kubespray's links", func(t *testing.T, n *node) {
		n.store(t, strings.ReplaceAll(healthy, "node-master01", "node-master03"))
		n.preflight(t).Expect(t, 1, "etcd-file-missing", etcdSSL+"node-master03.pem is missing (this node has "+etcdSSL+"node-master01.pem)",
			"The same holds for its key", "1 denied")
		n.upgrade(t).Expect(t, 1, "failed to create etcd client")

		n.link(t, "master03", "master01")
		n.preflight(t, "--fail-on=warn").Expect(t, 0, "no findings")
		// With no kubelet to restart a changed pod, the manifest must already be the one that kubeadm will write.
		n.write(t, nodeConfigFile, fixture.InitFile(1, n.kubesprayConfig("master03")))
		n.initPhases(t, "control-plane all")
		n.upgrade(t).Must(t)

		lab.Check(t, os.Remove(n.path(etcdSSL+"node-master01.pem")))
		n.preflight(t).Expect(t, 1, "is a link to "+etcdSSL+"node-master01.pem, which is missing")
	})

	step("another CA of the same name", func(t *testing.T, n *node) {
		regenerated := fixture.NewCA("etcd-ca")
		n.writePair(t, "master01", regenerated.Issue(fixture.Leaf{}))
		n.preflight(t, "--offline").Expect(t, 1, "etcd-cert-unusable", "another CA that is also called etcd-ca").Without(t, "etcd-handshake")
		n.preflight(t).Expect(t, 1, "etcd-handshake", "refused the client certificate")

		n.write(t, etcdSSL+"ca.pem", regenerated.CertPEM)
		n.preflight(t, "--offline", "--fail-on=warn").Expect(t, 0, "no findings")
		n.preflight(t).Expect(t, 1, "etcd-handshake", "shows a certificate that was signed by another CA that is also called etcd-ca")
	})

	step("unusable pairs", func(t *testing.T, n *node) {
		for _, test := range []struct {
			leaf fixture.Leaf
			code int
			want string
		}{
			{fixture.Leaf{NotAfter: time.Now().Add(-fixture.Day)}, 1, "node-master01.pem expired on"},
			{fixture.Leaf{NotAfter: time.Now().Add(10 * fixture.Day)}, 0, "node-master01.pem expires on"},
			{fixture.Leaf{Usage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}, 1, "lacks client usage"},
		} {
			n.writePair(t, "master01", n.etcdCA.Issue(test.leaf))
			n.preflight(t).Expect(t, test.code, "etcd-cert-unusable", test.want).Without(t, "does not chain")
		}
		n.write(t, etcdSSL+"node-master01-key.pem", n.etcdCA.KeyPEM)
		n.preflight(t).Expect(t, 1, "is not the key of")
		n.write(t, etcdSSL+"node-master01.pem", n.etcdCA.KeyPEM)
		n.preflight(t).Expect(t, 1, "holds no PEM certificate")
	})

	step("each kind of bad endpoint", func(t *testing.T, n *node) {
		plain, misnamed := lab.NewAddress(t), lab.NewAddress(t)
		lab.StartEtcd(t, plain, nil, nil)
		lab.StartEtcd(t, misnamed, n.etcdCA.Issue(fixture.Leaf{Names: []string{"etcd9"}}), n.etcdCA.CertPEM)
		wants := map[string]string{
			strings.Replace(n.etcdURL, "https", "http", 1): "is configured with http://, but etcd speaks TLS",
			"https://" + plain:                                  "is configured with https://, but etcd speaks plain HTTP",
			"https://" + misnamed:                               "shows a certificate without that SAN; it has etcd9",
			"https://" + lab.NewAddress(t):                      "is unreachable",
			"https://" + hangingAddress(t):                      "accepted the connection but gave no answer",
			"http://" + hangingAddress(t):                       "accepted the connection but gave no answer",
			startTLSEtcd(t, n.etcdCA, fixture.NewCA("etcd-ca")): "refused the client certificate",
			startTLSEtcd(t, fixture.NewCA("other"), n.etcdCA):   "shows a certificate that was signed by other",
		}
		endpoints := []string{n.etcdURL, "http://" + plain}
		for endpoint := range wants {
			endpoints = append(endpoints, endpoint)
		}
		result := n.withEndpoints(t, endpoints).Expect(t, 1, fmt.Sprint(len(wants)+1, " denied"), "are in different etcd clusters")
		for endpoint, want := range wants {
			result.Expect(t, 1, endpoint+" "+want)
		}
	})

	step("separate HTTP endpoints", func(t *testing.T, n *node) {
		grpc, refusing, dead := startTLSEtcd(t, n.etcdCA, n.etcdCA), startTLSEtcd(t, n.etcdCA, fixture.NewCA("other")), "https://"+lab.NewAddress(t)
		config := strings.Replace(n.kubesprayConfig("master01"), "endpoints:", fmt.Sprintf("endpoints: [%q, %q, %q]\n    httpEndpoints:", grpc, refusing, dead), 1)
		stale := strings.Replace(n.kubesprayConfig("master01"), "    caFile:", fmt.Sprintf("    httpEndpoints: [%q, %q]\n    caFile:", dead, n.etcdURL), 1)
		n.preflight(t, "--config", tempFile(t, "stored.yaml", []byte(stale))).Expect(t, 0, dead+" is unreachable")
		n.preflight(t, "--config", tempFile(t, "stored.yaml", []byte(config))).Expect(t, 1, "2 denied", refusing+" refused", dead+" is unreachable")
	})

	step("a change only in the file", func(t *testing.T, n *node) {
		n.replaceIn(t, nodeConfigFile, "scheduler:\n  extraArgs:\n", "scheduler:\n  extraArgs:\n  - {name: v, value: '4'}\n")
		lab.Check(t, os.Chtimes(n.path(nodeConfigFile), time.Time{}, time.Now().Add(time.Minute)))
		n.preflight(t).Expect(t, 0, "config-file-drift", "scheduler.extraArgs.v: "+nodeConfigFile+" has 4", "0 denied, 1 warned")
		n.upload(t).Must(t)
		n.preflight(t).Expect(t, 0, "manifest-drift", "v is stored", "0 denied, 1 warned")
		n.initPhases(t, "control-plane scheduler")
		n.preflight(t, "--fail-on=warn").Expect(t, 0, "no findings")
	})

	step("a stale file", func(t *testing.T, n *node) {
		n.write(t, "/etc/kubernetes/pki/seal.yaml", fixture.EncryptionFile(fixture.AESCBC("key1", fixture.NewSecret())))
		n.store(t, strings.Replace(healthy, "  extraArgs:\n", "  extraArgs:\n  - {name: encryption-provider-config, value: /etc/kubernetes/pki/seal.yaml}\n", 1))
		lab.Check(t, os.Chtimes(n.path(nodeConfigFile), time.Time{}, time.Now().Add(time.Minute)))
		n.preflight(t).Expect(t, 0, "config-file-drift", "would remove apiServer.extraArgs.encryption-provider-config").
			Without(t, "upload-config")
		n.replaceIn(t, nodeConfigFile, `value: "False"`, "value: false")
		n.preflight(t).Expect(t, 2, nodeConfigFile+" cannot be read", "profiling")

		// The other checks still run, and the report is still published.
		lab.Check(t, os.Remove(n.path("/etc/kubernetes/pki/seal.yaml")))
		n.preflight(t, "--publish").Expect(t, 2, "mounted-file-missing", "it was not compared", "Published the report")
		scan(t, n.cluster).Expect(t, 1, "deny  node/master01  mounted-file-missing", "warn  node/master01  config-file-drift")
		n.store(t, healthy)
		scan(t, n.cluster).Expect(t, 0, "0 findings, 3 from before an edit")
	})

	step("a change only in the manifest", func(t *testing.T, n *node) {
		n.replaceIn(t, "/etc/kubernetes/manifests/kube-apiserver.yaml", "--etcd-servers=", "--etcd-servers=https://198.51.100.13:2379,")
		n.preflight(t).Expect(t, 0, "etcd-manifest-drift\n  kube-apiserver.yaml --etcd-servers: ", "0 denied, 1 warned")
	})

	step("a damaged admin.conf", func(t *testing.T, n *node) {
		n.write(t, "/etc/kubernetes/admin.conf", []byte("junk"))
		n.preflight(t).Expect(t, 0, "admin.conf cannot be used")
		lab.Check(t, os.Remove(n.path("/etc/kubernetes/admin.conf")))
		lab.Check(t, syscall.Mkfifo(n.path("/etc/kubernetes/admin.conf"), 0o600))
		lab.Check(t, os.Remove(n.path("/etc/kubernetes/manifests/kube-scheduler.yaml")))
		n.preflight(t).Expect(t, 0, "kube-scheduler.yaml is missing, so that pod's flags and files were not checked")
	})

	step("what cannot be read", func(t *testing.T, n *node) {
		n.replaceIn(t, "/etc/kubernetes/admin.conf", n.apiURL, hangingAddress(t)+asKubernetes)
		n.preflight(t, "--timeout=1s").Expect(t, 2, "cannot get kubeadm-config from the API server", "deadline exceeded")
		lab.Check(t, os.Remove(n.path("/etc/kubernetes/admin.conf")))
		n.preflight(t).Expect(t, 2, "cannot read the kubeconfig")

		key := n.path(etcdSSL + "node-master01-key.pem")
		lab.Check(t, os.Chmod(key, 0o600))
		lab.Check(t, os.Chmod(n.root, 0o755))
		n.write(t, "/stored.yaml", []byte(healthy))
		lab.Command{Path: "sh", Args: []string{"-c", `cp "$0" certlatch && chmod -R a+rX etc/kubernetes`, lab.Certlatch(t)}, Dir: n.root}.Run(t).Must(t)
		lab.Command{Path: "/certlatch", Args: []string{"preflight", "--config=/stored.yaml"}, Chroot: n.root, Dir: "/", User: 65534}.Run(t).
			Expect(t, 2, "cannot read "+etcdSSL+"node-master01-key.pem: permission denied")

		lab.Check(t, os.Remove(key))
		lab.Check(t, syscall.Mkfifo(key, 0o600))
		n.preflight(t, "--config=/stored.yaml").Expect(t, 1, "is not a regular file")
	})

	step("the Ansible play", func(t *testing.T, n *node) {
		other := n.clone(t)
		lab.Check(t, os.Remove(other.path("/etc/kubernetes/kubelet.conf")))
		broken := other.clone(t)
		lab.Check(t, os.Remove(broken.path(etcdSSL+"node-master01.pem")))
		play := func(second *node, to string) lab.Result {
			inventory := "[kube_control_plane]\n"
			for name, root := range map[string]string{"master01": n.root, "master02": second.root} {
				inventory += fmt.Sprintf("%s ansible_connection=local certlatch_args='--root=%s --node=%[1]s'\n", name, root)
			}
			next := tempFile(t, "upgrade.yaml", []byte("- {hosts: all, gather_facts: false, tags: [control-plane], tasks: [debug: {msg: upgrade begins}]}\n"))
			return lab.Command{
				Path: installed(t, "ansible-playbook", "ansible-core"), Env: []string{"LC_ALL=C.UTF-8", "ANSIBLE_HOME=" + t.TempDir(), "ANSIBLE_PIPELINING=1", "ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3"},
				Args: []string{"--tags=control-plane", "-i", tempFile(t, "hosts", []byte(inventory)), "-e", "certlatch_to=" + to + " certlatch_binary=" + lab.Certlatch(t), lab.InProject("examples/preflight.yaml"), next},
			}.Run(t)
		}
		play(other, "1.35").Expect(t, 0, "no known blocker", "upgrade begins")
		n.cluster.Command(lab.Certlatch(t), "scan").Run(t).Expect(t, 0, "s ago, 0 findings\nmaster02", "s ago, 0 findings\nmaster03")
		play(broken, "next").Expect(t, 2, "etcd-file-missing").Without(t, "upgrade begins")
	})
}

func TestPreflightWithLocalEtcd(t *testing.T) {
	mostlyComputes(t)
	needRoot(t, "kubeadm --rootfs")
	const pki, manifest = pki + "etcd/", "/etc/kubernetes/manifests/etcd.yaml"
	// kubeadm's default, which only this test uses. The port is etcd's own, so nothing else may have it.
	const address = "127.0.0.1:2379"

	stacked := &node{root: t.TempDir()}
	config := "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: v1.34.3\nencryptionAlgorithm: ECDSA-P256\n"
	stacked.write(t, nodeConfigFile, fixture.InitFile(1, config))
	stacked.initPhases(t, "certs all", "etcd local", "control-plane all")
	stored := "--config=" + tempFile(t, "stored.yaml", []byte(config))
	if listener, err := net.Listen("tcp", address); err != nil || listener.Close() != nil {
		t.Fatalf("this test serves etcd on %s: %v", address, err)
	}
	read := func(file string) []byte { return lab.ReadFile(t, stacked.path(pki+file)) }
	serving := &fixture.Pair{CertPEM: read("server.crt"), KeyPEM: read("server.key")}
	lab.StartEtcd(t, address, serving, read("ca.crt"))

	t.Run("a client port that speaks only gRPC", func(t *testing.T) {
		grpc := lab.StartEtcd(t, "127.0.0.1:2381", serving, read("ca.crt"), "--listen-client-http-urls=https://127.0.0.1:2382")
		text := config + "etcd: {local: {extraArgs: [{name: advertise-client-urls, value: '" + grpc + "'}]}}\n"
		stacked.preflight(t, "--config="+tempFile(t, "stored.yaml", []byte(text))).Must(t).Without(t, "etcd-handshake")
	})

	t.Run("the API is down, because everything has expired", func(t *testing.T) {
		n := stacked.clone(t)
		n.initPhases(t, "kubeconfig all")
		n.replaceIn(t, "/etc/kubernetes/admin.conf", "192.0.2.10:6443", lab.NewAddress(t)+asKubernetes)
		n.preflight(t).Expect(t, 2, "manifests stood in for it", "cannot get kubeadm-config")
		authority := fixture.Must(tls.X509KeyPair(read("ca.crt"), read("ca.key")))
		n.write(t, pki+"server.crt", signed(read("server.crt"), authority, fixture.InDays(-1)))
		n.preflight(t).Expect(t, 1, "etcd/server.crt expired", "certlatch rules etcd-cert-unusable")
	})

	t.Run("a backup beside a manifest", func(t *testing.T) {
		n := stacked.clone(t)
		n.write(t, "/etc/kubernetes/manifests/.etcd.yaml.swp", lab.ReadFile(t, n.path(manifest)))
		n.write(t, "/etc/kubernetes/manifests/kube-vip.yaml", bytes.ReplaceAll(lab.ReadFile(t, n.path(manifest)), []byte("name: etcd"), []byte("name: kube-vip")))
		n.preflight(t, stored, "--to=next", "--fail-on=warn").Must(t)
		n.write(t, manifest+".bak", lab.ReadFile(t, n.path(manifest)))
		n.preflight(t, stored).Expect(t, 0, "manifest-shadowed", "etcd.yaml.bak defines the same pod")
		n.preflight(t, stored, "--to=next").Expect(t, 1, "blocked by 1 finding", "manifest-shadowed")
	})

	t.Run("certificatesDir names another directory", func(t *testing.T) {
		stacked.preflight(t, "--config="+tempFile(t, "stored.yaml", []byte(config+"certificatesDir: /etc/kubernetes/ssl\n"))).
			Expect(t, 1, "certificatesDir: It is stored as /etc/kubernetes/ssl", "1 denied, 1 warned", "config-file-drift")
	})

	t.Run("a learner, and an alarm", func(t *testing.T) {
		small := lab.StartEtcd(t, "127.0.0.1:2383", serving, read("ca.crt"), "--quota-backend-bytes=65536")
		etcdctl := func(args ...string) lab.Result {
			return lab.Command{Path: lab.Program(t, "etcdctl"), Args: append(args, "--endpoints="+small, "--cacert="+stacked.path(pki+"ca.crt"),
				"--cert="+stacked.path(pki+"healthcheck-client.crt"), "--key="+stacked.path(pki+"healthcheck-client.key"))}.Run(t)
		}
		text := "--config=" + tempFile(t, "stored.yaml", []byte(config+"etcd: {local: {extraArgs: [{name: advertise-client-urls, value: '"+small+"'}]}}\n"))
		etcdctl("member", "add", "ghost", "--learner", "--peer-urls=http://"+lab.NewAddress(t)).Must(t)
		stacked.preflight(t, text).Expect(t, 0, "etcd-members-wrong", "still a learner")
		etcdctl("put", "a", strings.Repeat("a", 100_000)).Expect(t, 1, "space exceeded")
		stacked.preflight(t, text).Expect(t, 1, "etcd has raised NOSPACE")
	})

	t.Run("healthy", func(t *testing.T) {
		stacked.preflight(t, stored, "--fail-on=warn").Expect(t, 0, "no findings")
	})
	t.Run("bare flag", func(t *testing.T) {
		n := stacked.clone(t)
		n.replaceIn(t, manifest, "--client-cert-auth=true", "--client-cert-auth")
		n.preflight(t, stored, "--fail-on=warn").Expect(t, 0, "no findings")
		n.replaceIn(t, manifest, "--client-cert-auth", "--client-cert-auth=false")
		n.preflight(t, stored).Expect(t, 0, "etcd-manifest-drift\n  etcd.yaml --client-cert-auth: It is false now")
	})
	t.Run("other file names", func(t *testing.T) {
		n := stacked.clone(t)
		for from, to := range map[string]string{"ca.crt": "ca.pem", "healthcheck-client.crt": "client.pem", "healthcheck-client.key": "client-key.pem"} {
			lab.Check(t, os.Rename(n.path(pki+from), n.path(filepath.Join(pki, to))))
		}
		n.preflight(t, stored).Expect(t, 1, "2 denied",
			pki+"ca.crt is missing (this node has "+pki+"ca.pem), so kubeadm upgrade would fail here.",
			pki+"healthcheck-client.crt is missing (this node has "+pki+"client.pem), so kubeadm upgrade would fail here. The same holds for its key, healthcheck-client.key.")
	})
	t.Run("http against TLS", func(t *testing.T) {
		plain := config + "etcd: {local: {extraArgs: [{name: advertise-client-urls, value: 'http://" + address + "'}]}}\n"
		stacked.preflight(t, "--config="+tempFile(t, "plain.yaml", []byte(plain))).Expect(t, 1, "1 denied", "is configured with http://, but etcd speaks TLS")
	})
}

package e2e

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

const (
	pki               = "/etc/kubernetes/pki/"
	apiServerManifest = "/etc/kubernetes/manifests/kube-apiserver.yaml"
	managerManifest   = "/etc/kubernetes/manifests/kube-controller-manager.yaml"
	encryptionFile    = pki + "encryption.yaml"

	stackedConfig = `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
controlPlaneEndpoint: api.example.com:6443
encryptionAlgorithm: ECDSA-P256
apiServer:
  certSANs: [lb.example.com]
  extraArgs:
  - {name: encryption-provider-config, value: ` + encryptionFile + `}
`
)

// servers are the files of master01 to master03, with local etcd, as real kubeadm wrote them. Their addresses are
// only data, so they are checked offline. The API server holds the configuration, the Nodes and their reports.
type servers struct {
	*testing.T
	cluster *lab.Cluster
	nodes   []*node
	// secret is the one encryption key that all start with.
	secret string
	// programs holds those that a rule's page calls, with their libraries.
	programs string
	// editedFlags are the fields of those that were changed in a manifest.
	editedFlags []string
}

func newServers(t *testing.T) *servers {
	t.Helper()
	needRoot(t, "kubeadm --rootfs")
	s := &servers{T: t, cluster: clusters.Borrow(t), secret: fixture.NewSecret(), programs: t.TempDir()}
	const install = `mkdir bin && cp -L "$0" bin/kubeadm && for p in sh cp mv; do cp -L "$(command -v $p)" bin; done &&
		cp -L --parents $(ldd bin/* 2>/dev/null | grep -o '/[^ ]*\.so[^ ]*' | sort -u) .`
	runIn(t, s.programs, "sh", "-c", install, lab.Program(t, "kubeadm-"+lab.Newest))
	s.cluster.Found(t)
	for i := range 3 {
		n := &node{root: t.TempDir()}
		s.nodes = append(s.nodes, n)
		if i > 0 {
			s.copyFromFirst(i, "ca.crt", "ca.key", "front-proxy-ca.crt", "front-proxy-ca.key", "etcd/ca.crt", "etcd/ca.key", "sa.key", "sa.pub")
		}
		n.write(t, nodeConfigFile, fixture.InitFile(i+1, stackedConfig))
		n.initPhases(t, "certs all", "kubeconfig all", "control-plane all", "etcd local")
		s.encrypt(i, fixture.AESCBC("key1", s.secret))
		// A node that joined has no such file.
		lab.Check(t, os.Rename(n.path(nodeConfigFile), n.path("/kubeadm.yaml")))
	}
	return s
}

// fresh returns copies for one test to change, and resets what the cluster stores.
func (s *servers) fresh(t *testing.T) *servers {
	t.Helper()
	copied := &servers{T: t, cluster: s.cluster, secret: s.secret, programs: s.programs}
	for _, n := range s.nodes {
		copied.nodes = append(copied.nodes, n.clone(t))
	}
	copied.store(stackedConfig)
	copied.cluster.Kubectl(t, "annotate", "nodes", "--all", "certlatch.io/node-report-").Must(t)
	copied.announce("https://api.example.com:6443", s.read(0, pki+"ca.crt"))
	return copied
}

func (s *servers) store(text string) {
	lab.Check(s, s.cluster.Write("kubeadm", fixture.KubeadmConfig(text)))
}

// announce writes cluster-info.
func (s *servers) announce(server string, ca []byte) {
	s.Helper()
	kubeconfig := clientcmdapi.Config{Clusters: map[string]*clientcmdapi.Cluster{"": {Server: server, CertificateAuthorityData: ca}}}
	patch := fixture.JSON(map[string]any{"data": map[string]string{"kubeconfig": string(fixture.Must(clientcmd.Write(kubeconfig)))}})
	lab.Check(s, s.cluster.Core.RESTClient().Patch("application/merge-patch+json").Namespace("kube-public").Resource("configmaps").Name("cluster-info").
		Body(patch).Do(s.Context()).Error())
}

func nameOf(i int) string { return fmt.Sprint("master0", i+1) }

func (s *servers) read(i int, file string) []byte { return lab.ReadFile(s, s.nodes[i].path(file)) }

// copyFromFirst takes files in the PKI directory from master01 to another node.
func (s *servers) copyFromFirst(to int, files ...string) {
	s.Helper()
	for _, file := range files {
		s.nodes[to].write(s.T, pki+file, s.read(0, pki+file))
	}
}

// remake deletes files below /etc/kubernetes, and has kubeadm's phases make them again.
func (s *servers) remake(i int, files string, phases ...string) {
	s.Helper()
	runIn(s.T, s.nodes[i].path("/etc/kubernetes"), "sh", "-c", "rm "+files)
	for _, phase := range phases {
		s.nodes[i].kubeadm(s.T, append(strings.Fields("init phase "+phase), "--config=/kubeadm.yaml")...).Must(s)
	}
}

func (s *servers) pair(i int, stem string) tls.Certificate {
	return fixture.Must(tls.X509KeyPair(s.read(i, pki+stem+".crt"), s.read(i, pki+stem+".key")))
}

// signed returns a certificate with the same subject, key and extensions, from a CA, with another end if that is not zero.
func signed(certificate []byte, ca tls.Certificate, notAfter time.Time) []byte {
	block, _ := pem.Decode(certificate)
	template := fixture.Must(x509.ParseCertificate(block.Bytes))
	template.SignatureAlgorithm, template.AuthorityKeyId = x509.UnknownSignatureAlgorithm, nil
	if !notAfter.IsZero() {
		template.NotBefore, template.NotAfter = time.Now().Add(-400*fixture.Day), notAfter
	}
	der := fixture.Must(x509.CreateCertificate(rand.Reader, template, ca.Leaf, template.PublicKey, ca.PrivateKey))
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

func (s *servers) editKubeconfig(i int, name string, edit func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) {
	s.Helper()
	file := s.nodes[i].path("/etc/kubernetes/" + name + ".conf")
	config := fixture.Must(clientcmd.LoadFromFile(file))
	current := config.Contexts[config.CurrentContext]
	edit(config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo])
	lab.Check(s, clientcmd.WriteToFile(*config, file))
}

func (s *servers) encrypt(i int, providers string) {
	s.nodes[i].write(s.T, encryptionFile, fixture.EncryptionFile(providers))
}

func (s *servers) preflight(i int, args ...string) lab.Result {
	s.Helper()
	return certlatch(s.T, append([]string{"preflight", "--offline", "--root", s.nodes[i].root, "--kubeconfig", s.cluster.Kubeconfig}, args...)...).
		Without(s, "PRIVATE KEY", s.secret)
}

// publish has these nodes report, in this order.
func (s *servers) publish(nodes ...int) {
	s.Helper()
	for _, i := range nodes {
		result := s.preflight(i, "--publish", "--node", nameOf(i))
		result.Expect(s, result.Code, "Published the report")
	}
}

// paste runs text in a plain shell, inside a node's root.
func (s *servers) paste(i int, text string) lab.Result {
	s.Helper()
	if _, err := os.Stat(s.nodes[i].path("/bin/sh")); err != nil {
		runIn(s.T, s.nodes[i].root, "cp", "-al", s.programs+"/.", ".")
	}
	return lab.Command{Path: "/bin/sh", Args: []string{"-c", text}, Chroot: s.nodes[i].root, Dir: "/", Env: []string{"PATH=/bin", "KUBECONFIG="}}.Run(s)
}

// addSAN follows the page of node-cert-lacks-name on one node. Its kubectl and certlatch run outside the node's root.
func (s *servers) addSAN(i int) {
	s.Helper()
	page := certlatch(s.T, "rules", "node-cert-lacks-name").Must(s).Stdout
	var commands []string
	file := s.cluster.Config(s)
	for line := range strings.Lines(page) {
		switch code, isCode := strings.CutPrefix(line, "    "); {
		case !isCode:
		case regexp.MustCompile(`^(cp|mv|kubeadm) `).MatchString(code):
			commands = append(commands, strings.TrimSpace(code))
		case regexp.MustCompile(`^(---|\w+: )`).MatchString(code):
			file += strings.NewReplacer("NODE", nameOf(i), "ADDRESS", fmt.Sprint("192.0.2.", 10+i)).Replace(code)
		}
	}
	s.nodes[i].write(s.T, "/root/san.yaml", []byte(file))
	s.paste(i, strings.Join(commands, " && ")).Expect(s, 0, "Generating")
}

// editFlag replaces text in a manifest, which changes this flag.
func (s *servers) editFlag(i int, manifest, flag, from, to string) {
	s.Helper()
	s.nodes[i].replaceIn(s.T, manifest, from, to)
	s.editedFlags = append(s.editedFlags, filepath.Base(manifest)+" --"+flag)
}

package e2e

import (
	"os"
	"slices"
	"strings"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// inTurn takes one step of a rotation on each node, which reports at once.
func (s *servers) inTurn(step func(i int)) {
	s.Helper()
	for i := range s.nodes {
		step(i)
		s.requireAgreement(i)
	}
}

var kubeconfigs = []string{"admin", "super-admin", "kubelet", "controller-manager", "scheduler"}

// signAll signs a node's certificates of the cluster's CA again, and puts more certificates after each.
func (s *servers) signAll(i int, ca *fixture.Pair, chain []byte) {
	for _, stem := range []string{"apiserver", "apiserver-kubelet-client"} {
		s.nodes[i].write(s.T, pki+stem+".crt", append(signed(s.read(i, pki+stem+".crt"), ca.TLS(), time.Time{}), chain...))
	}
	for _, name := range kubeconfigs {
		s.editKubeconfig(i, name, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			user.ClientCertificateData = append(signed(user.ClientCertificateData, ca.TLS(), time.Time{}), chain...)
		})
	}
}

func (s *servers) trust(i int, bundle []byte) {
	s.nodes[i].write(s.T, pki+"ca.crt", bundle)
	for _, name := range kubeconfigs {
		s.editKubeconfig(i, name, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
			cluster.CertificateAuthorityData = bundle
		})
	}
}

func (s *servers) signWith(i int, certificate, key []byte) {
	s.nodes[i].write(s.T, pki+"signer.crt", certificate)
	s.nodes[i].write(s.T, pki+"ca.key", key)
	if !strings.Contains(string(s.read(i, managerManifest)), "signer.crt") {
		s.editFlag(i, managerManifest, "cluster-signing-cert-file", "signing-cert-file="+pki+"ca.crt", "signing-cert-file="+pki+"signer.crt")
	}
}

var healthyStates = map[string]func(*servers){
	"as kubeadm wrote it": func(s *servers) {
		s.publish(0, 1, 2)
		scan(s.T, s.cluster, "--fail-on=warn").Expect(s, 0, "no findings", "3 node reports").Without(s, "Run there")
	},
	"an external CA": func(s *servers) {
		for i := range s.nodes {
			s.remake(i, "pki/ca.key pki/front-proxy-ca.key manifests/kube-controller-manager.yaml", "control-plane controller-manager")
		}
	},
	"an intermediate CA": func(s *servers) {
		intermediate := fixture.NewCA("intermediate")
		intermediate.CertPEM = signed(intermediate.CertPEM, s.pair(0, "ca"), time.Time{})
		s.publish(0, 1, 2)
		s.inTurn(func(i int) { s.signAll(i, intermediate, intermediate.CertPEM) })
	},
	"a rotation of the CA": func(s *servers) {
		old, next := s.read(0, pki+"ca.crt"), fixture.NewCA("kubernetes")
		both := slices.Concat(old, next.CertPEM)
		s.publish(0, 1, 2)
		s.inTurn(func(i int) {
			s.signWith(i, old, s.read(i, pki+"ca.key"))
			s.trust(i, both)
		})
		s.announce("https://api.example.com:6443", both)
		s.inTurn(func(i int) { s.signWith(i, next.CertPEM, next.KeyPEM) })
		s.inTurn(func(i int) { s.signAll(i, next, nil) })
		s.inTurn(func(i int) { s.trust(i, next.CertPEM) })
		s.announce("https://api.example.com:6443", next.CertPEM)
	},
	"a rotation of the token key": func(s *servers) {
		next := s.nodes[0].clone(s.T)
		(&servers{T: s.T, nodes: []*node{next}}).remake(0, "pki/sa.*", "certs sa")
		const accepts = "    - --service-account-key-file=" + pki
		s.publish(0, 1, 2)
		s.inTurn(func(i int) {
			s.nodes[i].write(s.T, pki+"next.pub", lab.ReadFile(s, next.path(pki+"sa.pub")))
			s.editFlag(i, apiServerManifest, "service-account-key-file", accepts+"sa.pub\n", accepts+"sa.pub\n"+accepts+"next.pub\n")
		})
		onlyNext := stackedConfig + "  - {name: service-account-key-file, value: " + pki + "next.pub}\n"
		eventually(s.T, 1, func() lab.Result {
			return patchConfig(s.T, s.cluster, onlyNext, "--dry-run=server", "--warnings-as-errors")
		}).Expect(s, 1, "Tokens are still signed with the key in "+pki+"sa.pub on master01, master02 and master03")

		s.inTurn(func(i int) { s.nodes[i].write(s.T, pki+"sa.key", lab.ReadFile(s, next.path(pki+"sa.key"))) })
		eventually(s.T, 0, func() lab.Result {
			return patchConfig(s.T, s.cluster, onlyNext, "--dry-run=server", "--warnings-as-errors")
		})
		s.inTurn(func(i int) { s.editFlag(i, apiServerManifest, "service-account-key-file", accepts+"sa.pub\n", "") })
	},
	"a rotation of the encryption key, and then to KMS": func(s *servers) {
		next, kms := fixture.NewSecret(), "{kms: {apiVersion: v2, name: vault, endpoint: 'unix:///run/absent.sock'}}"
		s.publish(0, 1, 2)
		for _, providers := range []string{
			fixture.AESCBC("key1", s.secret, "key2", next), fixture.AESCBC("key2", next, "key1", s.secret), fixture.AESCBC("key2", next),
			fixture.AESCBC("key2", next) + ", " + kms, kms + ", " + fixture.AESCBC("key2", next), kms,
		} {
			s.inTurn(func(i int) { s.encrypt(i, providers) })
		}
	},
	"kubespray's linked pki": func(s *servers) {
		for _, n := range s.nodes {
			lab.Check(s, os.Rename(n.path(pki), n.path("/etc/kubernetes/ssl")))
			lab.Check(s, os.Symlink("/etc/kubernetes/ssl", n.path("/etc/kubernetes/pki")))
		}
	},
	"a rotated kubelet certificate that is about to rotate again": func(s *servers) {
		const current, dated = "/var/lib/kubelet/pki/kubelet-client-current.pem", "/var/lib/kubelet/pki/kubelet-client-1.pem"
		s.editKubeconfig(odd, "kubelet", func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			s.nodes[odd].write(s.T, dated, append(signed(user.ClientCertificateData, s.pair(odd, "ca"), time.Now().Add(10*fixture.Day)), user.ClientKeyData...))
			*user = clientcmdapi.AuthInfo{ClientCertificate: current, ClientKey: current}
		})
		lab.Check(s, os.Symlink(dated, s.nodes[odd].path(current)))
		s.preflight(odd, "--publish").Expect(s, 0, "Published the report on Node master03")
		s.preflight(odd, "--mounts=/etc/kubernetes").Expect(s, 0, "no findings", "Not checked", current)
	},
	"a host name that is not the node's": func(s *servers) {
		s.nodes[odd].write(s.T, "/etc/hostname", []byte("ip-192-0-2-12\n"))
		s.preflight(odd, "--publish").Expect(s, 0, "Published the report on Node master03")
	},
	"an endpoint without its port": func(s *servers) { s.store(strings.Replace(stackedConfig, ":6443", "", 1)) },
	"renewed certificates": func(s *servers) {
		s.nodes[odd].kubeadm(s.T, "certs", "renew", "all", "--config=/kubeadm.yaml").Must(s)
	},
}

package node

import (
	"crypto/x509"
	"crypto/x509/pkix"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/test/fixture"
)

const pki = "/etc/kubernetes/pki/"

var (
	clusterCA   = fixture.NewCA("kubernetes")
	servedNames = []string{"master02", "kubernetes", "api.example.com", "192.0.2.11", "10.96.0.1"}
)

// kubeadms gives the node a sound API server pair and kubelet.conf, and then makes the changes.
func kubeadms(changes ...func(*Snapshot)) func(*Snapshot) {
	return func(s *Snapshot) {
		s.APIServer = map[string]string{
			"advertise-address": "192.0.2.11", "service-cluster-ip-range": "10.96.0.0/12",
			"client-ca-file": pki + "ca.crt", "tls-cert-file": pki + "apiserver.crt", "tls-private-key-file": pki + "apiserver.key",
		}
		flags := map[string][]string{}
		for flag, value := range s.APIServer {
			flags[flag] = []string{value}
		}
		s.Pods = map[string]Pod{kubeadmconfig.APIServer: {Flags: flags}}
		s.Files[pki+"ca.crt"], s.Files[pki+"ca.key"] = holding(clusterCA.Cert), File{PublicKey: clusterCA.Cert.RawSubjectPublicKeyInfo}
		s.Kubeconfigs = map[string]Kubeconfig{}
		serving(clusterCA, fixture.Leaf{Names: servedNames})(s)
		loggingIn(KubeletKubeconfig, clusterCA, fixture.Leaf{CommonName: "system:node:master02"})(s)
		for _, change := range changes {
			change(s)
		}
	}
}

func keyOf(certificate *x509.Certificate) File {
	return File{PublicKey: certificate.RawSubjectPublicKeyInfo}
}

func serving(ca *fixture.Pair, leaf fixture.Leaf) func(*Snapshot) {
	return func(s *Snapshot) {
		leaf.CommonName = "kube-apiserver"
		certificate := ca.Issue(leaf).Cert
		s.Files[pki+"apiserver.crt"], s.Files[pki+"apiserver.key"] = holding(certificate), keyOf(certificate)
	}
}

func loggingIn(file string, ca *fixture.Pair, leaf fixture.Leaf) func(*Snapshot) {
	return func(s *Snapshot) {
		certificate := ca.Issue(leaf).Cert
		certificate.Subject = pkix.Name{CommonName: leaf.CommonName, Organization: []string{"system:nodes"}}
		s.Kubeconfigs[file] = Kubeconfig{
			Server: "https://192.0.2.11:6443", VerifiesServer: true, HasCertificate: true,
			CA: holding(clusterCA.Cert), Cert: holding(certificate), Key: keyOf(certificate),
		}
	}
}

package host_test

import (
	"crypto/x509/pkix"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/test/fixture"
)

const pki = "/etc/kubernetes/pki/"

var (
	clusterCA   = fixture.NewCA("kubernetes")
	servedNames = []string{"master02", "kubernetes", "api.example.com", "192.0.2.11", "10.96.0.1"}
)

// kubeadms gives the node a sound API server pair and kubelet.conf, and then makes the changes.
func kubeadms(changes ...func(*node.Snapshot)) func(*node.Snapshot) {
	return func(s *node.Snapshot) {
		s.Pods = map[string]facts.Pod{kubeadmconfig.APIServer: fixture.Pod(map[string]string{
			"advertise-address": "192.0.2.11", "service-cluster-ip-range": "10.96.0.0/12",
			"client-ca-file": pki + "ca.crt", "tls-cert-file": pki + "apiserver.crt", "tls-private-key-file": pki + "apiserver.key",
		})}
		s.Files[pki+"ca.crt"], s.Files[pki+"ca.key"] = fixture.Holding(clusterCA.Cert), node.File{PublicKey: clusterCA.Cert.RawSubjectPublicKeyInfo}
		s.Kubeconfigs = map[string]node.Kubeconfig{}
		serving(clusterCA, fixture.Leaf{Names: servedNames})(s)
		loggingIn(node.KubeletKubeconfig, clusterCA, fixture.Leaf{CommonName: "system:node:master02"})(s)
		for _, change := range changes {
			change(s)
		}
	}
}

func serving(ca *fixture.Pair, leaf fixture.Leaf) func(*node.Snapshot) {
	return func(s *node.Snapshot) {
		leaf.CommonName = "kube-apiserver"
		certificate := ca.Issue(leaf).Cert
		s.Files[pki+"apiserver.crt"], s.Files[pki+"apiserver.key"] = fixture.Holding(certificate), fixture.KeyOf(certificate)
	}
}

func loggingIn(file string, ca *fixture.Pair, leaf fixture.Leaf) func(*node.Snapshot) {
	return func(s *node.Snapshot) {
		certificate := ca.Issue(leaf).Cert
		certificate.Subject = pkix.Name{CommonName: leaf.CommonName, Organization: []string{"system:nodes"}}
		s.Kubeconfigs[file] = node.Kubeconfig{
			Server: "https://192.0.2.11:6443", VerifiesServer: true, HasCertificate: true,
			CA: fixture.Holding(clusterCA.Cert), Cert: fixture.Holding(certificate), Key: fixture.KeyOf(certificate),
		}
	}
}

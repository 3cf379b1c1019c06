package e2e

import (
	"os"
	"slices"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/certlatch/certlatch/test/lab"
)

// withThreeCAs gives each node a CA of its own, so there is no majority to copy from. signed are the files that depend on it.
func (s *servers) withThreeCAs(stem, signed string) (authorities [][]byte) {
	for i := range s.nodes {
		if i > 0 {
			s.remake(i, "pki/"+stem+".* "+signed, "certs all", "kubeconfig all")
		}
		authorities = append(authorities, s.read(i, pki+stem+".crt"))
	}
	s.publish(0, 1, 2)
	return authorities
}

func (s *servers) renewAll(i int) lab.Result {
	return s.nodes[i].kubeadm(s.T, "certs", "renew", "all", "--config=/kubeadm.yaml")
}

// testThreeClusterCAs takes the steps of the runbook.
func testThreeClusterCAs(s *servers) {
	authorities := s.withThreeCAs("ca", "*.conf pki/apiserver.* pki/apiserver-kubelet-*")
	scan(s.T, s.cluster).Expect(s, 1, "server-keys-differ", "Do not overwrite or delete any CA", "docs/runbooks.md#cas-that-differ")

	for i, n := range s.nodes {
		n.write(s.T, pki+"all.crt", slices.Concat(authorities...))
		s.editFlag(i, apiServerManifest, "client-ca-file", "--client-ca-file="+pki+"ca.crt", "--client-ca-file="+pki+"all.crt")
	}
	s.publish(0, 1, 2)
	scan(s.T, s.cluster).Without(s, "server-keys-differ", "node-cert-unusable")

	for _, i := range []int{1, 2} {
		s.copyFromFirst(i, "ca.crt", "ca.key")
		s.renewAll(i).Must(s)
		s.follow(i)
	}
	s.requireAgreement(0, 1, 2)
}

// testThreeCAsInOneFile is for the CAs whose own file may be a bundle.
func testThreeCAsInOneFile(s *servers, stem, signed string) {
	authorities := s.withThreeCAs(stem, signed)
	scan(s.T, s.cluster).Expect(s, 1, "server-keys-differ", "docs/runbooks.md#cas-that-differ")

	s.nodes[odd].write(s.T, pki+stem+".crt", slices.Concat(authorities...))
	s.renewAll(odd).Expect(s, 1, "PrivateKey doesn't match")

	for i, n := range s.nodes {
		n.write(s.T, pki+stem+".crt", slices.Concat(authorities[i], authorities[(i+1)%3], authorities[(i+2)%3]))
		s.renewAll(i).Must(s)
	}
	s.requireAgreement(0, 1, 2)

	for _, i := range []int{1, 2} {
		s.copyFromFirst(i, stem+".crt", stem+".key")
		s.requireAgreement(i)
	}
	s.renewAll(odd).Must(s)
	s.requireAgreement(odd)
}

const etcdsPairs = "pki/etcd/server.* pki/etcd/peer.* pki/etcd/healthcheck-client.* pki/apiserver-etcd-client.*"

// The runbook ends with kubelet-finalize, which points the new kubelet.conf at the certificate that the kubelet renews.
func testFinalizingTheKubelet(s *servers) {
	const current = "/var/lib/kubelet/pki/kubelet-client-current.pem"
	n := s.nodes[odd]
	// A kubelet that starts without this file gets a certificate for the identity in kubelet.conf.
	startKubelet := func() {
		s.editKubeconfig(odd, "kubelet", func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			n.write(s.T, current, slices.Concat(user.ClientCertificateData, user.ClientKeyData))
		})
	}

	n.write(s.T, "/etc/kubernetes/kubelet.conf", s.read(0, "/etc/kubernetes/kubelet.conf"))
	startKubelet()
	s.publish(odd)
	s.preflight(odd, "--node", nameOf(odd)).Expect(s, 1, "kubelet-identity-wrong", "docs/runbooks.md#the-kubelets-certificate")

	s.follow(odd)
	lab.Check(s, os.Remove(n.path(current)))
	startKubelet()
	// The configuration keeps kubeadm from looking up a version on the internet.
	n.kubeadm(s.T, "init", "phase", "kubelet-finalize", "all", "--config=/kubeadm.yaml").Must(s)
	s.editKubeconfig(odd, "kubelet", func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
		if user.ClientCertificate != current {
			s.Errorf("kubelet.conf names the certificate %q, want %s", user.ClientCertificate, current)
		}
	})
	s.requireAgreement(0, 1, 2)
}

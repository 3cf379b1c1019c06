package e2e

import (
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/certlatch/certlatch/test/fixture"
)

// fault is planted on master03.
type fault struct {
	name, action, rule, says string
	plant                    func(*servers)
	// renews is the name by which kubeadm certs renew ends the fault, as the rule's page says.
	renews string
}

func takeFromMaster01(files ...string) func(*servers) {
	return func(s *servers) { s.copyFromFirst(odd, files...) }
}

func expire(stem, ca string) func(*servers) {
	return func(s *servers) {
		s.nodes[odd].write(s.T, pki+stem+".crt", signed(s.read(odd, pki+stem+".crt"), s.pair(odd, ca), fixture.InDays(-1)))
	}
}

func expireIn(kubeconfig string) func(*servers) {
	return func(s *servers) {
		s.editKubeconfig(odd, kubeconfig, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			user.ClientCertificateData = signed(user.ClientCertificateData, s.pair(odd, "ca"), fixture.InDays(-1))
		})
	}
}

// faultsOfOneNode are those that the node's own files show.
func faultsOfOneNode() []fault {
	return []fault{
		{name: "the API server's pair is a copy", action: "deny", rule: "node-cert-lacks-name", says: "SAN 192.0.2.12", plant: takeFromMaster01("apiserver.crt", "apiserver.key")},
		{name: "etcd's peer pair is a copy", action: "deny", rule: "node-cert-lacks-name", says: "initial-advertise-peer-urls", plant: takeFromMaster01("etcd/peer.crt", "etcd/peer.key")},
		{name: "etcd's server pair is a copy", action: "deny", rule: "node-cert-lacks-name", says: "advertise-client-urls", plant: takeFromMaster01("etcd/server.crt", "etcd/server.key")},
		{name: "etcd's peer pair is gone", action: "deny", rule: "etcd-file-missing", says: "1 denied", plant: func(s *servers) { s.remake(odd, "pki/etcd/peer.*") }},
		{name: "the API server's etcd pair is gone", action: "deny", rule: "etcd-file-missing", says: "1 denied", plant: func(s *servers) { s.remake(odd, "pki/apiserver-etcd-*") }},
		{name: "a stored name is not signed", action: "warn", rule: "node-cert-lacks-name", says: "SAN lb.example.com", plant: func(s *servers) {
			s.nodes[odd].replaceIn(s.T, "/kubeadm.yaml", "[lb.example.com]", "[]")
			s.remake(odd, "pki/apiserver.crt pki/apiserver.key", "certs apiserver")
		}},
		{name: "the API server's certificate has expired", action: "deny", rule: "node-cert-unusable", says: "apiserver.crt expired", plant: expire("apiserver", "ca"), renews: "apiserver"},
		{name: "the kubelet client has expired", action: "deny", rule: "node-cert-unusable", says: "kubelet-client.crt expired", plant: expire("apiserver-kubelet-client", "ca"), renews: "apiserver-kubelet-client"},
		{name: "etcd's peer certificate has expired", action: "deny", rule: "etcd-cert-unusable", says: "peer.crt expired", plant: expire("etcd/peer", "etcd/ca"), renews: "etcd-peer"},
		{name: "the scheduler's kubeconfig has expired", action: "deny", rule: "node-cert-unusable", says: "scheduler.conf expired", plant: expireIn("scheduler"), renews: "scheduler.conf"},
		{name: "admin.conf has expired", action: "warn", rule: "node-cert-unusable", says: "admin.conf expired", plant: expireIn("admin"), renews: "admin.conf"},
		{name: "another key", action: "deny", rule: "node-cert-unusable", says: "is not the key of", plant: takeFromMaster01("front-proxy-client.key")},
		{name: "the front proxy's client is from another CA", action: "deny", rule: "node-cert-unusable", says: "front-proxy-client.crt was signed by", plant: func(s *servers) {
			s.nodes[odd].write(s.T, pki+"front-proxy-client.crt", signed(s.read(odd, pki+"front-proxy-client.crt"), s.pair(odd, "ca"), time.Time{}))
		}},
		{name: "a kubeconfig is from another CA", action: "deny", rule: "node-cert-unusable", says: "controller-manager.conf was signed by", plant: func(s *servers) {
			s.editKubeconfig(odd, "controller-manager", func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
				user.ClientCertificateData = signed(user.ClientCertificateData, fixture.NewCA("kubernetes").TLS(), time.Time{})
			})
		}},
		{name: "kubelet.conf is admin.conf", action: "deny", rule: "kubelet-identity-wrong", says: "logs in as kubernetes-admin", plant: func(s *servers) {
			s.nodes[odd].write(s.T, "/etc/kubernetes/kubelet.conf", s.read(odd, "/etc/kubernetes/admin.conf"))
		}},
		{name: "kubelet.conf is another node's", action: "deny", rule: "kubelet-identity-wrong", says: "as the node master01", plant: func(s *servers) {
			s.nodes[odd].write(s.T, "/etc/kubernetes/kubelet.conf", s.read(0, "/etc/kubernetes/kubelet.conf"))
			s.preflight(odd, "--publish").Expect(s, 2, "pass --node").Without(s, "Published")
		}},
	}
}

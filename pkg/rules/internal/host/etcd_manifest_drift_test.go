package host_test

import (
	"testing"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestEtcdManifestDrift(t *testing.T) {
	cert := func(path string) func(*node.Snapshot) {
		return func(s *node.Snapshot) {
			s.Files[etcdDir+"node-inventory2.pem"] = node.File{}
			s.Pods["kube-apiserver"] = fixture.Pod(map[string]string{"etcd-servers": s.EtcdServers().Value, "etcd-cafile": caFile, "etcd-certfile": path, "etcd-keyfile": keyFile})
		}
	}
	stacked := func(address, clientCertAuth string) func(*node.Snapshot) {
		return func(s *node.Snapshot) {
			s.Config = kubeadmconfig.Read("apiVersion: kubeadm.k8s.io/v1beta3\netcd: {local: {extraArgs: {client-cert-auth: 'false'}}}")
			etcd := map[string]string{"data-dir": "/var/lib/etcd", "client-cert-auth": clientCertAuth, "peer-client-cert-auth": "true"}
			for prefix, stem := range map[string]string{"": "server", "peer-": "peer"} {
				etcd[prefix+"trusted-ca-file"], etcd[prefix+"cert-file"], etcd[prefix+"key-file"] = pki+"etcd/ca.crt", pki+"etcd/"+stem+".crt", pki+"etcd/"+stem+".key"
			}
			s.Pods["etcd"] = fixture.Pod(etcd)
			s.Pods["kube-apiserver"] = fixture.Pod(map[string]string{
				"advertise-address": address, "etcd-servers": "https://[::1]:2379", "etcd-cafile": "/etc/kubernetes/pki/etcd/ca.crt",
				"etcd-certfile": "/etc/kubernetes/pki/apiserver-etcd-client.crt", "etcd-keyfile": "/etc/kubernetes/pki/apiserver-etcd-client.key",
			})
		}
	}

	testRule(t, "etcd-manifest-drift", []state{
		{name: "no manifest"},
		{name: "as stored", change: cert(certFile)},
		{name: "unset", change: cert(""), want: rule.Warn, says: "It is unset now"},
		{name: "this node's own", change: cert(etcdDir + "node-master02.pem")},
		{name: "its own, under an inventory's name", change: cert(etcdDir + "node-inventory2.pem")},
		{name: "another node's", change: cert(etcdDir + "node-master03.pem"), want: rule.Warn, says: "--etcd-certfile"},
		{name: "its own in another directory", change: cert("/pki/node-master02.pem"), want: rule.Warn},
		{name: "its own key as the certificate", change: cert(etcdDir + "node-master02-key.pem"), want: rule.Warn},
		{name: "its own member certificate", change: cert(etcdDir + "member-master02.pem"), want: rule.Warn},
		{name: "IPv6 loopback on an IPv6 node", change: stacked("2001:db8::1", "false")},
		{name: "IPv6 loopback on an IPv4 node", change: stacked("192.0.2.11", "false"), want: rule.Warn, says: "will make it https://127.0.0.1:2379"},
		{name: "a boolean spelt otherwise", change: stacked("2001:db8::1", "0")},
		{name: "no boolean", change: stacked("2001:db8::1", "off"), want: rule.Warn, says: "etcd.yaml --client-cert-auth"},
	})
}

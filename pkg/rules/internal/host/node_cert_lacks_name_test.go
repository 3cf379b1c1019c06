package host_test

import (
	"slices"
	"testing"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestNodeCertLacksName(t *testing.T) {
	without := func(name string, more ...string) func(*node.Snapshot) {
		names := slices.DeleteFunc(slices.Clone(servedNames), func(other string) bool { return other == name })
		return serving(clusterCA, fixture.Leaf{Names: append(names, more...)})
	}
	storing := func(names ...string) func(*node.Snapshot) {
		return func(s *node.Snapshot) { s.Config.CertSANs = names }
	}
	reaching := func(server, serverName string) func(*node.Snapshot) {
		return func(s *node.Snapshot) {
			k := s.Kubeconfigs[node.KubeletKubeconfig]
			k.Server, k.ServerName = server, serverName
			s.Kubeconfigs[node.KubeletKubeconfig] = k
		}
	}
	testRule(t, "node-cert-unusable", []state{
		{name: "a kubeconfig that points at no server", change: kubeadms(reaching("https://198.51.100.77:6443", "")), want: rule.Deny, says: "kubelet.conf points at https://198.51.100.77"},
		{name: "one that points at another server", change: kubeadms(inACluster, reaching("https://192.0.2.10:6443", ""))},
		{name: "one that points at a balancer with its SAN", change: kubeadms(without("", "lb"), reaching("https://lb:6443", ""))},
	})
	testRule(t, "node-cert-lacks-name", []state{
		{name: "sound", change: kubeadms()},
		{name: "a wildcard covers the endpoint", change: kubeadms(without("api.example.com", "*.example.com"))},
		{name: "a name in capitals, and a placeholder", change: kubeadms(storing("API.example.com", "{{ host }}"))},
		{name: "a proxy, and tls-server-name", change: kubeadms(reaching("https://127.0.0.1:6443", "kubernetes"))},
		{name: "a proxy", change: kubeadms(reaching("https://127.0.0.1:6443", "")), want: rule.Deny, says: "127.0.0.1 (the address in kubelet.conf)"},
		{name: "an address that a stored argument advertises", change: kubeadms(func(s *node.Snapshot) {
			s.APIServer()["advertise-address"] = []string{"198.51.100.5"}
			s.Config = s.Config.WithArg(kubeadmconfig.APIServer, "advertise-address", "198.51.100.5")
		})},
		{name: "a forgotten super-admin.conf", change: kubeadms(func(s *node.Snapshot) {
			s.Kubeconfigs[node.SuperAdminKubeconfig] = node.Kubeconfig{Server: "https://retired.example.com:6443", VerifiesServer: true}
		}), want: rule.Warn, says: "may be an old one"},
		{name: "its own address", change: kubeadms(without("192.0.2.11")), want: rule.Deny, says: "advertised address"},
		{name: "the Service's address", change: kubeadms(without("10.96.0.1")), want: rule.Deny, says: "kubernetes Service"},
		{name: "the stored endpoint", change: kubeadms(without("api.example.com")), want: rule.Warn, says: "a join would fail"},
		{name: "a kubeconfig that points at no server", change: kubeadms(reaching("https://198.51.100.77:6443", ""))},
		{name: "a stored SAN", change: kubeadms(without("", "old.example.com"), storing("new.example.com")), want: rule.Warn, says: "new.example.com"},
	})
}

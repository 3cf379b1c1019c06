package host_test

import (
	"testing"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestConfigFileDrift(t *testing.T) {
	const head = "apiVersion: kubeadm.k8s.io/v1beta4\n"
	having := func(file, stored string) func(*node.Snapshot) {
		return func(s *node.Snapshot) {
			s.Self = []string{"master02", "192.0.2.11"}
			s.Config, s.StoredSettings = kubeadmconfig.Read(head+stored), kubeadmconfig.Settings(head+stored)
			if err := s.SetConfigFile(head + file); err != nil {
				t.Fatal(err)
			}
		}
	}
	adminAt := func(server string) func(*node.Snapshot) {
		return func(s *node.Snapshot) {
			s.Kubeconfigs = map[string]node.Kubeconfig{node.AdminKubeconfig: {Server: server}}
		}
	}
	testRule(t, "config-file-drift", []state{
		{name: "defaulted HTTP endpoints", change: having("etcd: {external: {endpoints: [a]}}", "etcd: {external: {endpoints: [a], httpEndpoints: [a]}}")},
		{name: "other HTTP endpoints", change: having("etcd: {external: {endpoints: [a]}}", "etcd: {external: {endpoints: [a], httpEndpoints: [b]}}"),
			want: rule.Warn, says: "httpEndpoints"},
		{name: "an endpoint without its port", change: having("controlPlaneEndpoint: api", "controlPlaneEndpoint: api:8443")},
		{name: "a harmless upload", change: having("controlPlaneEndpoint: api", "controlPlaneEndpoint: api:8443\nclusterName: a"),
			want: rule.Warn, says: "An upload would remove clusterName."},
		{name: "an argument and its volume", change: having("apiServer: {extraArgs: [{name: a, value: b}], extraVolumes: [{name: a, hostPath: /a, mountPath: /a, readOnly: true, pathType: node.File}]}", ""),
			want: rule.Warn, says: "in apiServer.extraArgs.a and apiServer.extraVolumes.a."},
		{name: "an upload of its own address", change: having("apiServer: {extraArgs: [{name: advertise-address, value: 192.0.2.11}]}", ""),
			want: rule.Warn, says: "fits only this node"},
		{name: "an upload of its own file", change: having("clusterName: a\netcd: {external: {certFile: /ssl/master02.pem}}", "etcd: {external: {certFile: /ssl/client.pem}}"),
			want: rule.Warn, says: "fits only this node"},
		{name: "an upload that adds its own name", change: having("apiServer: {certSANs: [master02]}", ""), want: rule.Warn, says: "master02"},
		{name: "a password", change: having("apiServer: {extraEnvs: [{name: HTTP_PROXY, value: 'a,b'}]}", "apiServer: {extraEnvs: [{name: HTTP_PROXY, value: 'a,c'}]}"),
			want: rule.Warn, says: "(not shown) where the stored configuration has (not shown)"},
		{name: "admin.conf at the endpoint", change: adminAt("https://API.example.com:6443")},
		{name: "admin.conf at this node", change: adminAt("https://192.0.2.11:6443")},
		{name: "admin.conf on loopback", change: adminAt("https://127.0.0.1:6443")},
		{name: "admin.conf at the old endpoint", change: adminAt("https://old.example.com:6443"), want: rule.Warn, says: "admin.conf: It names https://old.example.com:6443"},
		{name: "skipped add-ons", change: having("", "dns: {disabled: true}\nproxy: {disabled: true}")},
		{name: "an add-on turned off in the file", change: having("proxy: {disabled: true}", ""),
			want: rule.Warn, says: "proxy.disabled"},
		{name: "own name in a list", change: having("apiServer: {certSANs: [lb, master02]}", "apiServer: {certSANs: [lb, master01]}")},
		{name: "a new name in a list", change: having("apiServer: {certSANs: [lb, lb2, master02]}", "apiServer: {certSANs: [lb, master01]}"),
			want: rule.Warn, says: "has lb2 and master02 where"},
		{name: "own address on another port", change: having("controlPlaneEndpoint: 192.0.2.11:8443", "controlPlaneEndpoint: 192.0.2.10:6443"),
			want: rule.Warn, says: "controlPlaneEndpoint"},
	})
}

package node

import (
	"testing"

	"github.com/certlatch/certlatch/internal/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestConfigFileDrift(t *testing.T) {
	const head = "apiVersion: kubeadm.k8s.io/v1beta4\n"
	for _, test := range []struct{ name, file, stored, says string }{
		{"defaulted HTTP endpoints", "etcd: {external: {endpoints: [a]}}", "etcd: {external: {endpoints: [a], httpEndpoints: [a]}}", ""},
		{"other HTTP endpoints", "etcd: {external: {endpoints: [a]}}", "etcd: {external: {endpoints: [a], httpEndpoints: [b]}}", "httpEndpoints"},
		{"skipped add-ons", "", "dns: {disabled: true}\nproxy: {disabled: true}", ""},
		{"an add-on turned off in the file", "proxy: {disabled: true}", "", "proxy.disabled"},
		{"own name in a list", "apiServer: {certSANs: [lb, master02]}", "apiServer: {certSANs: [lb, master01]}", ""},
		{"a new name in a list", "apiServer: {certSANs: [lb, lb2, master02]}", "apiServer: {certSANs: [lb, master01]}", "has lb2 and master02 where"},
		{"own address on another port", "controlPlaneEndpoint: 192.0.2.11:8443", "controlPlaneEndpoint: 192.0.2.10:6443", "controlPlaneEndpoint"},
	} {
		t.Run(test.name, func(t *testing.T) {
			snapshot := &Snapshot{
				Self:         []string{"master02", "192.0.2.11"},
				FileSettings: kubeadmconfig.Settings(head + test.file), StoredSettings: kubeadmconfig.Settings(head + test.stored),
			}
			var want rule.Level
			if test.says != "" {
				want = rule.Warn
			}
			fixture.ExpectFinding(t, configFileDrift, nil, snapshot, rule.Env{}, want, test.says)
		})
	}
}

package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestFileNotMounted(t *testing.T) {
	reads := func(section, flag, file, volumes string) string {
		return local + section + ": {extraArgs: {" + flag + ": " + file + "}, extraVolumes: [" + volumes + "]}"
	}
	testRule(t, "file-not-mounted", []edit{
		{name: "no mount", proposed: reads("apiServer", "audit-policy-file", "/etc/audit/a", ""), want: rule.Warn, says: "Add /etc/audit/a to apiServer.extraVolumes"},
		{name: "a mount with a shorter name", proposed: reads("apiServer", "oidc-ca-file", "/etc/oidc2/a", "{name: a, hostPath: /a, mountPath: /etc/oidc}"), want: rule.Warn},
		{name: "the host's path for the pod's", proposed: reads("apiServer", "oidc-ca-file", "/a/ca", "{name: a, hostPath: /a, mountPath: /b}"), want: rule.Warn},
		{name: "the scheduler has no certificates", proposed: reads("scheduler", "config", "/etc/kubernetes/pki/a", ""), want: rule.Warn},
		{name: "etcd has only its own", proposed: local + "etcd: {local: {extraArgs: {client-crl-file: /etc/kubernetes/pki/a}}}", want: rule.Warn, says: "Only a kubeadm patch"},
		{name: "flexvolume's, on 1.36", proposed: withArgs("1.36.0", "controllerManager", "flex-volume-plugin-dir=/f", "cloud-config=/f/a"), want: rule.Warn},
		{name: "flexvolume's, on 1.35", proposed: withArgs("1.35.0", "controllerManager", "flex-volume-plugin-dir=/f", "cloud-config=/f/a")},
		{name: "a mounted file", proposed: reads("scheduler", "config", "/etc/a.yaml", "{name: a, hostPath: /a.yaml, mountPath: /etc/a.yaml}")},
		{name: "a mounted directory", proposed: reads("apiServer", "authentication-config", "/etc/a/b/c", "{name: a, hostPath: /a, mountPath: /etc/a/}")},
		{name: "the system's CAs", proposed: reads("apiServer", "oidc-ca-file", "/etc/ssl/certs/a.pem", "")},
		{name: "beside external etcd's", proposed: founders + "apiServer: {extraArgs: {oidc-ca-file: /etc/ssl/etcd/ssl/a.pem}}"},
		{name: "its own kubeconfig", proposed: reads("controllerManager", "kubeconfig", "/etc/kubernetes/controller-manager.conf", "")},
		{name: "an output", proposed: reads("apiServer", "log-file", "/var/log/a", "")},
		{name: "no path", proposed: reads("apiServer", "runtime-config", "api/all=true", "")},
	})
}

package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestEtcdFileUnavailable(t *testing.T) {
	listed := func(env *rule.Env) {
		reporting("client", "client", "")(env)
		env.Kubeadm.SharedFiles = []string{"/etc/ssl/etcd/ssl/*"}
	}
	testRule(t, "etcd-file-unavailable", []edit{
		{name: "no reports", proposed: shared},
		{name: "on every node", proposed: shared, env: reporting("client", "client", "client")},
		{name: "on those that report", proposed: shared, env: reporting("client", "?", "client")},
		{name: "a directory that no report covers", proposed: replace(shared, "/etc/ssl/", "/opt/"), env: reporting("", "", "")},
		{name: "node-named, and so another rule's", proposed: founders, env: reporting("", "", "")},
		{name: "local etcd", proposed: local, env: reporting("", "", "")},
		{name: "on no node", proposed: shared, env: reporting("node-master01", "node-master01", "node-master01"), want: rule.Deny,
			says: "client.pem is missing on master01, master02 and master03 (reported 20 | node-master01-key.pem, with its certificate node-master01.pem. Every"},
		{name: "listed as shared, but reported missing", proposed: shared, env: listed, want: rule.Deny, says: "is missing on master03 | keyFile"},
		{name: "an expired copy", proposed: shared, env: reporting("client", "client!", "client"), want: rule.Deny, says: "has expired on master02"},
		{name: "the CA", proposed: replace(shared, "ca.pem", "ca2.pem"), env: reporting("client ca2", "client", "client ca2"), want: rule.Deny,
			says: "ca2.pem is missing on master02"},
		{name: "an argument under a volume", env: reporting("client"), proposed: shared +
			"apiServer: {extraArgs: {etcd-cafile: /etc/ssl/etcd/ssl/other.pem}, extraVolumes: [{name: a, hostPath: /opt/pki, mountPath: /etc/ssl/etcd/ssl}]}"},
		{name: "an argument", proposed: shared + "apiServer: {extraArgs: {etcd-cafile: /etc/ssl/etcd/ssl/other.pem}}", env: reporting("client"), want: rule.Deny,
			says: "apiServer.extraArgs.etcd-cafile"},
	})
}

package kubeadm

import (
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestEtcdCertNodeSpecific(t *testing.T) {
	master03 := fixture.Kubespray("master03")
	colocated := func(text string) string { return replace(text, "198.51.100", "192.0.2") }
	founderGone := func(env *rule.Env) {
		env.Facts = rule.NewFacts(fixture.Servers("master02", "master03"), fixture.Founded.Add(-time.Hour))
	}
	strict := func(env *rule.Env) { env.Kubeadm.TrustFoundingNode = false }
	listed := func(env *rule.Env) {
		strict(env)
		env.Kubeadm.SharedFiles = []string{"/etc/ssl/etcd/ssl//node-master03.pem", "/etc/ssl/etcd/ssl/node-master03-key.pem"}
	}
	const peer = local + "etcd: {local: {extraArgs: {peer-trusted-ca-file: /pki/master01/ca.crt}}}"

	testRule(t, etcdCertNodeSpecific, []edit{
		{name: "shared name", stored: master03, proposed: shared},
		{name: "another node's", proposed: master03, want: rule.Deny, says: "fail on master01 and master02. Use /etc/ssl/etcd/ssl/node-master01.pem, | keyFile"},
		{name: "short names stay short", proposed: master03, env: nodes("master01.example.com", "master03.example.com"), want: rule.Deny, says: "/node-master01.pem, | keyFile"},
		{name: "the CA", proposed: replace(shared, "ca.pem", "master02/ca.pem"), want: rule.Deny, says: "etcd.external.caFile"},
		{name: "not kubespray's naming", proposed: replace(master03, "node-", ""), want: rule.Deny, says: "Use a path that is the same | keyFile"},
		{name: "listed as shared", proposed: master03, env: listed},
		{name: "the only node's", stored: shared, proposed: master03, env: nodes("master03")},
		{name: "not the only node's", proposed: master03, env: nodes("master01"), want: rule.Deny, says: "certFile | keyFile"},
		{name: "the founder's", stored: master03, proposed: founders},
		{name: "the founder's, strict", proposed: founders, env: strict, want: rule.Deny, says: "policy trusts no node-named file. Use a path that is the same | keyFile"},
		{name: "the founder's in place of a shared name", stored: shared, proposed: founders, want: rule.Deny, says: "Keep /etc/ssl/etcd/ssl/client.pem | keyFile"},
		{name: "the founder's in place of local etcd", stored: local, proposed: founders},
		{name: "colocated, kept", stored: colocated(master03), proposed: colocated(master03)},
		{name: "colocated, changed to", stored: colocated(founders), proposed: colocated(master03), want: rule.Warn, says: "etcd hosts | keyFile"},
		{name: "colocated, founder's in place of a shared name", stored: colocated(shared), proposed: colocated(founders), want: rule.Warn, says: "certFile | keyFile"},
		{name: "colocated, not kubespray's naming", proposed: colocated(replace(master03, "node-", "")), want: rule.Deny, says: "certFile | keyFile"},
		{name: "partly colocated", proposed: replace(master03, "198.51.100.12", "192.0.2.12"), want: rule.Deny, says: "certFile | keyFile"},
		{name: "founder gone, its file", proposed: founders, env: founderGone, want: rule.Warn, says: "preflight | keyFile"},
		{name: "founder gone, a member file", proposed: replace(founders, "node-", "member-"), env: founderGone, want: rule.Deny, says: "certFile | keyFile"},
		{name: "founder gone, the oldest node's", proposed: fixture.Kubespray("master02"), env: founderGone, want: rule.Deny, says: "certFile | keyFile"},
		{name: "no facts", proposed: founders, env: nodes(), want: rule.Deny, says: "no facts | keyFile"},
		{name: "the founder's in an argument", proposed: peer, want: rule.Deny, says: "on master02 and master03"},
		{name: "an argument on one node", proposed: peer, env: nodes("master01"), want: rule.Warn},
		{name: "an argument that kubeadm ignores", proposed: shared + "  local: {extraArgs: {cert-file: /master02.crt}}"},
	})
}

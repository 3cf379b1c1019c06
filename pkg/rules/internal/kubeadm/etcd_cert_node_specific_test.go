package kubeadm_test

import (
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestEtcdCertNodeSpecific(t *testing.T) {
	master03 := fixture.Kubespray("master03")
	colocated := func(text string) string { return replace(text, "198.51.100", "192.0.2") }
	founderGone := func(env *rule.Env) {
		env.Facts = facts.NewFacts(fixture.Servers("master02", "master03"), fixture.Founded.Add(-time.Hour))
	}
	strict := func(env *rule.Env) { env.Kubeadm.TrustFoundingNode = false }
	listed := func(env *rule.Env) {
		strict(env)
		env.Kubeadm.SharedFiles = []string{"/etc/ssl/etcd/ssl//node-master03.pem", "/etc/ssl/etcd/ssl/node-master03-key.pem"}
	}
	const all = "node-master01 node-master02 node-master03"
	const peer = local + "etcd: {local: {extraArgs: {peer-trusted-ca-file: /pki/master01/ca.crt}}}"

	testRule(t, "etcd-cert-node-specific", []edit{
		{name: "shared name", stored: master03, proposed: shared},
		{name: "another node's", proposed: master03, want: rule.Deny, says: "fail on master01 and master02. The same holds for its key in keyFile, node-master03-key.pem. Use /etc/ssl/etcd/ssl/node-master01.pem, | keyFile"},
		{name: "short names stay short", proposed: master03, env: nodes("master01.example.com", "master03.example.com"), want: rule.Deny, says: "/node-master01.pem, | keyFile"},
		{name: "the CA", proposed: replace(shared, "ca.pem", "master02/ca.pem"), want: rule.Deny, says: "etcd.external.caFile"},
		{name: "not kubespray's naming", proposed: replace(master03, "node-", ""), want: rule.Deny, says: "may fail on master01 and master02 | keyFile"},
		{name: "listed as shared", proposed: master03, env: listed},
		{name: "the only node's", stored: shared, proposed: master03, env: nodes("master03")},
		{name: "not the only node's", proposed: master03, env: nodes("master01"), want: rule.Deny, says: "certFile | keyFile"},
		{name: "the founder's", stored: master03, proposed: founders},
		{name: "the founder's, strict", proposed: founders, env: strict, want: rule.Deny, says: "policy trusts no node-named file. | A path must be the same"},
		{name: "the founder's in place of a shared name", stored: shared, proposed: founders},
		{name: "the founder's in place of a mistyped name", stored: mistyped, proposed: founders, env: runningWith("node-master01")},
		{name: "the founder's in place of a name that all run with", stored: shared, proposed: founders, env: runningWith("client"),
			want: rule.Warn, says: "Keep /etc/ssl/etcd/ssl/client.pem | keyFile"},
		{name: "another node's in place of a mistyped name", stored: mistyped, proposed: master03, env: runningWith("node-master01"),
			want: rule.Deny, says: "certFile | keyFile"},
		{name: "the founder's in place of local etcd", stored: local, proposed: founders},
		{name: "colocated, kept", stored: colocated(master03), proposed: colocated(master03)},
		{name: "colocated, changed to", stored: colocated(founders), proposed: colocated(master03), want: rule.Warn, says: "etcd hosts | keyFile"},
		{name: "colocated, founder's in place of a shared name", stored: colocated(shared), proposed: colocated(founders), env: runningWith("client"), want: rule.Warn, says: "certFile | keyFile"},
		{name: "colocated, not kubespray's naming", proposed: colocated(replace(master03, "node-", "")), want: rule.Deny, says: "certFile | keyFile"},
		{name: "partly colocated", proposed: replace(master03, "198.51.100.12", "192.0.2.12"), want: rule.Deny, says: "certFile | keyFile"},
		{name: "founder gone, its file", proposed: founders, env: founderGone, want: rule.Warn, says: "preflight | keyFile"},
		{name: "founder gone, a member file", proposed: replace(founders, "node-", "member-"), env: founderGone, want: rule.Warn, says: "certFile | keyFile"},
		{name: "founder gone, the oldest node's", proposed: fixture.Kubespray("master02"), env: founderGone, want: rule.Warn, says: "cannot tell | keyFile"},
		{name: "founder gone, a move to a node's", stored: founders, proposed: master03, env: founderGone, want: rule.Deny, says: "may fail on master02. | keyFile"},
		{name: "a pattern", proposed: master03, env: func(env *rule.Env) { env.Kubeadm.SharedFiles = []string{"[", "/etc/ssl/etcd/ssl/node-*.pem"} }},
		{name: "a pattern for another directory", proposed: master03, env: func(env *rule.Env) { env.Kubeadm.SharedFiles = []string{"/etc/ssl/*"} },
			want: rule.Deny, says: "certFile | keyFile"},

		{name: "reported everywhere", stored: shared, proposed: master03, env: reporting(all, all, all)},
		{name: "reported everywhere, the founder's for a shared name", stored: shared, proposed: founders, env: reporting(all, all, all)},
		{name: "reported everywhere, under an inventory's name", proposed: fixture.Kubespray("inv1"), env: reporting("node-inv1", "node-inv1", "node-inv1")},
		{name: "reported everywhere, founder gone", stored: founders, proposed: master03, env: func(env *rule.Env) {
			env.Facts = fixture.Reporting(fixture.Founded.Add(-time.Hour), all, all, all)
		}},
		{name: "reported everywhere, in an argument", proposed: shared + "apiServer: {extraArgs: {etcd-cafile: /etc/ssl/etcd/ssl/node-master03.pem}}", env: reporting(all, all, all)},
		{name: "reported everywhere, strict", proposed: master03, env: func(env *rule.Env) { reporting(all, all, all)(env); strict(env) },
			want: rule.Deny, says: "trusts no | keyFile"},
		{name: "reported by some", proposed: master03, env: reporting(all, "?", all), want: rule.Deny, says: "may fail on master02. | keyFile"},
		{name: "the founder's, reported by some", proposed: founders, env: reporting(all, "?", all)},
		{name: "the founder's, missing on one", proposed: founders, env: reporting(all, "?", "node-master03"), want: rule.Deny,
			says: "It is missing on master03 (reported | would fail there"},
		{name: "no facts", proposed: founders, env: nodes(), want: rule.Deny, says: "no facts | keyFile"},
		{name: "the founder's in an argument", proposed: peer, want: rule.Deny, says: "on master02 and master03"},
		{name: "an argument on one node", proposed: peer, env: nodes("master01"), want: rule.Warn},
		{name: "an argument that kubeadm ignores", proposed: shared + "  local: {extraArgs: {cert-file: /master02.crt}}"},
	})
}

func TestReportsSettleANodeNamedArgumentUnderAVolume(t *testing.T) {
	mapped := shared + "apiServer: {extraArgs: {etcd-certfile: /pki/node-master01.pem}, extraVolumes: [{name: a, hostPath: /etc/ssl/etcd/ssl, mountPath: /pki}]}"
	const both = "client node-master01"
	testRule(t, "etcd-cert-node-specific", []edit{
		{name: "on every node", proposed: mapped, env: reporting(both, both, both)},
		{name: "one lacks it", proposed: mapped, env: reporting(both, both, "client"), want: rule.Deny, says: "is missing on master03"},
	})
}

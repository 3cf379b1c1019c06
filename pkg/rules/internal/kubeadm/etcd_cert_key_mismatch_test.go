package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestEtcdCertKeyMismatch(t *testing.T) {
	args := func(list string) string { return founders + "apiServer: {extraArgs: {" + list + "}}" }
	testRule(t, "etcd-cert-key-mismatch", []edit{
		{name: "one host's", proposed: founders},
		{name: "defaults", proposed: local},
		{name: "neither", proposed: local + "etcd: {external: {caFile: /ca}}"},
		{name: "one host under two names", proposed: replace(founders, "master01-key", "192.0.2.10-key")},
		{name: "a shared key", proposed: replace(founders, "node-master01-key", "client-key")},
		{name: "two hosts'", proposed: replace(founders, "master01-key", "master02-key"), want: rule.Deny, says: "is master01's but the key"},
		{name: "no key", proposed: replace(founders, "keyFile", "#"), want: rule.Deny, says: "has no key"},
		{name: "no certificate", proposed: replace(founders, "certFile", "#"), want: rule.Deny, says: "has no certificate"},
		{name: "half an override", proposed: args("etcd-certfile: /a.crt"), want: rule.Deny, says: "apiServer.extraArgs.etcd-certfile: An argument"},
		{name: "a whole override", proposed: args("etcd-certfile: /a.crt, etcd-keyfile: /a.key")},
		{name: "an override that repeats", proposed: args("etcd-certfile: /etc/ssl/etcd/ssl/node-master01.pem")},
		{name: "half a peer pair", proposed: local + "etcd: {local: {extraArgs: {peer-key-file: /a.key}}}", want: rule.Deny, says: "peer-key-file"},
	})
}

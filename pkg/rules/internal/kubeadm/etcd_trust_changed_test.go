package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestEtcdTrustChanged(t *testing.T) {
	testRule(t, "etcd-trust-changed", []edit{
		{name: "another CA", stored: founders, proposed: replace(founders, "ca.pem", "ca.crt"), want: rule.Warn, says: "etcd.external.caFile"},
		{name: "another CA by argument", stored: local, proposed: local + "apiServer: {extraArgs: {etcd-cafile: /ca}}", want: rule.Warn, says: "etcd-cafile"},
		{name: "the same CA, spelt otherwise", stored: founders, proposed: replace(founders, "ca.pem", "./ca.pem")},
		{name: "pair removed", stored: founders, proposed: replace(founders, "certFile", "#", "keyFile", "#"), want: rule.Warn, says: "removed"},
		{name: "only the key removed", stored: founders, proposed: replace(founders, "keyFile", "#")},
		{name: "pair changed", stored: founders, proposed: shared},
	})
}

package node

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestEtcdHandshake(t *testing.T) {
	served := fixture.NewCA("etcd-ca").Issue(fixture.Leaf{Names: []string{"etcd1", "198.51.100.9"}}).Cert
	probed := func(outcome Outcome) func(*Snapshot) {
		return func(s *Snapshot) {
			s.Probes = []Probe{{Identity: s.Config.KubeadmClient(), Outcome: outcome, Served: served}}
		}
	}
	withoutFiles := func(outcome Outcome) func(*Snapshot) {
		return func(s *Snapshot) { s.Probes = []Probe{{Outcome: outcome, Served: served}} }
	}
	testRule(t, etcdHandshake, []state{
		{name: "answered", change: probed(Answered)},
		{name: "unreachable", change: probed(Unreachable), want: rule.Deny, says: "is unreachable"},
		{name: "a replaced member in httpEndpoints", change: func(s *Snapshot) { s.Probes = []Probe{{Field: HTTPEndpointsField, Outcome: Unreachable}} }, want: rule.Warn, says: "is unreachable"},
		{name: "a regenerated CA", change: probed(ForeignCA), want: rule.Deny, says: "also called etcd-ca"},
		{name: "no CA configured", change: withoutFiles(ForeignCA), want: rule.Deny, says: "no CA file is configured"},
		{name: "another name", change: probed(WrongName), want: rule.Deny, says: "holds etcd1 and 198.51.100.9"},
		{name: "refused", change: probed(RefusedClient), want: rule.Deny, says: "refused the client certificate " + certFile},
		{name: "no pair configured", change: withoutFiles(RefusedClient), want: rule.Deny, says: "none is configured"},
	})
}

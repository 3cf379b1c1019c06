package host_test

import (
	"testing"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestEtcdHandshake(t *testing.T) {
	served := fixture.NewCA("etcd-ca").Issue(fixture.Leaf{Names: []string{"etcd1", "198.51.100.9"}}).Cert
	probed := func(reply node.Reply) func(*node.Snapshot) {
		return func(s *node.Snapshot) {
			s.Handshakes = []node.Handshake{{Identity: s.Config.KubeadmClient(), Reply: reply, Served: served}}
		}
	}
	withoutFiles := func(reply node.Reply) func(*node.Snapshot) {
		return func(s *node.Snapshot) { s.Handshakes = []node.Handshake{{Reply: reply, Served: served}} }
	}
	testRule(t, "etcd-handshake", []state{
		{name: "answered", change: probed(node.Answered)},
		{name: "unreachable", change: probed(node.Unreachable), want: rule.Deny, says: "is unreachable"},
		{name: "a replaced member in httpEndpoints", change: func(s *node.Snapshot) {
			s.Handshakes = []node.Handshake{{Field: kubeadmconfig.HTTPEndpointsField, Reply: node.Unreachable}}
		}, want: rule.Warn, says: "is unreachable"},
		{name: "a regenerated CA", change: probed(node.ForeignCA), want: rule.Deny, says: "also called etcd-ca"},
		{name: "no CA configured", change: withoutFiles(node.ForeignCA), want: rule.Deny, says: "no CA file is configured"},
		{name: "another name", change: probed(node.WrongName), want: rule.Deny, says: "etcd1 and 198.51.100.9"},
		{name: "refused", change: probed(node.RefusedClient), want: rule.Deny, says: "refused the client certificate " + certFile},
		{name: "no pair configured", change: withoutFiles(node.RefusedClient), want: rule.Deny, says: "none is configured"},
	})
}

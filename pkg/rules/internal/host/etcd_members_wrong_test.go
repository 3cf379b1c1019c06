package host_test

import (
	"fmt"
	"testing"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestEtcdMembersWrong(t *testing.T) {
	member := func(name, host string) node.Member {
		return node.Member{Name: name, PeerURLs: []string{"https://" + host + ":2380"}}
	}
	first, second := member("master01", "192.0.2.10"), member("master02", "192.0.2.11")
	having := func(members ...node.Member) func(*node.Snapshot) {
		return func(s *node.Snapshot) {
			s.Config, s.Facts, s.Members = kubeadmconfig.Read("apiVersion: kubeadm.k8s.io/v1beta4"), fixture.Facts("master01", "master02"), members
		}
	}
	answers := func(ids ...uint64) func(*node.Snapshot) {
		return func(s *node.Snapshot) {
			for i, id := range ids {
				s.Handshakes = append(s.Handshakes, node.Handshake{Endpoint: fmt.Sprint("etcd", i), Cluster: id})
			}
		}
	}
	testRule(t, "etcd-members-wrong", []state{
		{name: "one for each Node", change: having(first, second)},
		{name: "named otherwise", change: having(first, member("etcd2", "192.0.2.11"))},
		{name: "on another network", change: having(first, member("master02", "198.51.100.11"))},
		{name: "etcd was not asked", change: having()},
		{name: "without the Nodes", change: func(s *node.Snapshot) { having(first, second)(s); s.Facts = facts.Facts{} }},
		{name: "dedicated hosts", change: func(s *node.Snapshot) {
			s.Facts, s.Members = fixture.Facts("master01"), []node.Member{member("etcd1", "198.51.100.10")}
		}},
		{name: "one cluster, and a member that is down", change: answers(7, 0, 7)},

		{name: "a deleted Node", change: having(first, second, member("master03", "192.0.2.12")), want: rule.Warn, says: "etcd member master03"},
		{name: "a learner", change: having(first, second, node.Member{ID: 0x8e9e05c52164694d, PeerURLs: []string{"https://ghost:2380"}, IsLearner: true}), want: rule.Warn, says: "ID 8e9e05c52164694d"},
		{name: "never started", change: having(first, second, member("", "ghost")), want: rule.Warn, says: "has never started"},
		{name: "restored alone", change: having(second), want: rule.Warn, says: "no member for master01"},
		{name: "two clusters", change: answers(7, 7, 8), want: rule.Deny, says: "etcd0 and etcd2 are in different etcd clusters"},
		{name: "an alarm", change: func(s *node.Snapshot) { s.Alarms = []string{"NOSPACE"} }, want: rule.Deny, says: "raised NOSPACE"},
	})
}

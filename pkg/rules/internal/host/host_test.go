package host_test

import (
	"testing"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/ruletest"
)

const (
	etcdDir                   = "/etc/ssl/etcd/ssl/"
	caFile, certFile, keyFile = etcdDir + "ca.pem", etcdDir + "node-master01.pem", etcdDir + "node-master01-key.pem"
)

var ca = fixture.NewCA("etcd-ca")

// state is one row of a check's table.
type state struct {
	name string
	// change alters the default, which is master02 with a sound copy of master01's pair.
	change func(*node.Snapshot)
	want   rule.Level
	says   string
}

func testRule(t *testing.T, id string, states []state) {
	for _, s := range states {
		t.Run(s.name, func(t *testing.T) {
			snapshot := &node.Snapshot{
				Config: kubeadmconfig.Read(fixture.Kubespray("master01")),
				Files:  map[string]node.File{caFile: fixture.Holding(ca.Cert)},
				Pods:   map[string]facts.Pod{},
				Self:   []string{"master02.example.com", "192.0.2.11"},
			}
			withPair(ca.Issue(fixture.Leaf{}))(snapshot)
			if s.change != nil {
				s.change(snapshot)
			}
			ruletest.Expect(t, id, rules.EvaluateNodeFiles(rules.DefaultPolicy(), snapshot, time.Now()).Results, s.want, s.says)
		})
	}
}

func absent(neighbours ...string) node.File {
	return node.File{Absence: "is missing", Neighbours: neighbours}
}

func withFile(path string, file node.File) func(*node.Snapshot) {
	return func(s *node.Snapshot) { s.Files[path] = file }
}

func withPair(pair *fixture.Pair) func(*node.Snapshot) {
	return func(s *node.Snapshot) {
		s.Files[certFile], s.Files[keyFile] = fixture.Holding(pair.Cert), node.File{PublicKey: pair.Cert.RawSubjectPublicKeyInfo}
	}
}

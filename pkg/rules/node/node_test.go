package node

import (
	"crypto/x509"
	"testing"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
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
	change func(*Snapshot)
	want   rule.Level
	says   string
}

func testRule(t *testing.T, r rule.Rule[*Snapshot], states []state) {
	for _, s := range states {
		t.Run(s.name, func(t *testing.T) {
			snapshot := &Snapshot{
				Config: kubeadmconfig.Read(fixture.Kubespray("master01")),
				Files:  map[string]File{caFile: holding(ca.Cert)},
				Self:   []string{"master02.example.com", "192.0.2.11"},
			}
			withPair(ca.Issue(fixture.Leaf{}))(snapshot)
			if s.change != nil {
				s.change(snapshot)
			}
			fixture.ExpectFinding(t, r, nil, snapshot, rule.Env{Now: time.Now()}, s.want, s.says)
		})
	}
}

func holding(certificates ...*x509.Certificate) File { return File{Certificates: certificates} }

func absent(neighbours ...string) File { return File{Absence: "is missing", Neighbours: neighbours} }

func withFile(path string, file File) func(*Snapshot) {
	return func(s *Snapshot) { s.Files[path] = file }
}

func withPair(pair *fixture.Pair) func(*Snapshot) {
	return func(s *Snapshot) {
		s.Files[certFile], s.Files[keyFile] = holding(pair.Cert), File{PublicKey: pair.Cert.RawSubjectPublicKeyInfo}
	}
}

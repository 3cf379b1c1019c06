package host_test

import (
	"crypto/x509"
	"testing"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestEtcdCertUnusable(t *testing.T) {
	ending := func(left time.Duration) func(*node.Snapshot) {
		return withPair(ca.Issue(fixture.Leaf{NotAfter: time.Now().Add(left)}))
	}
	usedFor := func(usages ...x509.ExtKeyUsage) func(*node.Snapshot) {
		return withPair(ca.Issue(fixture.Leaf{Usage: append([]x509.ExtKeyUsage{}, usages...)}))
	}
	early := ca.Issue(fixture.Leaf{})
	early.Cert.NotBefore = time.Now().Add(time.Hour)
	retired := fixture.NewCA("etcd-ca").Cert
	retired.NotAfter = time.Now().Add(-fixture.Day)
	notACA := ca.Issue(fixture.Leaf{CommonName: "leaf"})
	underALeaf := func(s *node.Snapshot) {
		withPair(notACA.Issue(fixture.Leaf{}))(s)
		s.Files[certFile] = fixture.Holding(s.Files[certFile].Certificates[0], notACA.Cert)
	}

	testRule(t, "etcd-cert-unusable", []state{
		{name: "sound"},
		{name: "missing CA, left to another check", change: withFile(caFile, absent())},
		{name: "missing key, left to another check", change: withFile(keyFile, absent())},
		{name: "no certificate in the file", change: withFile(certFile, node.File{}), want: rule.Deny, says: "holds no PEM certificate"},
		{name: "no key in the file", change: withFile(keyFile, node.File{}), want: rule.Deny, says: "holds no PEM private key"},
		{name: "another pair's key", change: withFile(certFile, fixture.Holding(notACA.Cert)), want: rule.Deny, says: "is not the key of " + certFile},
		{name: "expired", change: ending(-time.Hour), want: rule.Deny, says: "expired on"},
		{name: "29 days left", change: ending(29 * fixture.Day), want: rule.Warn, says: "expires on"},
		{name: "31 days left", change: ending(31 * fixture.Day)},
		{name: "not yet valid", change: withPair(early), want: rule.Deny, says: "clock"},
		{name: "for servers only", change: usedFor(x509.ExtKeyUsageServerAuth), want: rule.Deny, says: "lacks client usage"},
		{name: "for any use", change: usedFor(x509.ExtKeyUsageAny)},
		{name: "no stated use", change: usedFor()},
		{name: "a retired CA in the bundle", change: withFile(caFile, fixture.Holding(retired, ca.Cert))},
		{name: "a CA of the same name", change: withFile(caFile, fixture.Holding(fixture.NewCA("etcd-ca").Cert)), want: rule.Deny, says: "also called etcd-ca"},
		{name: "a CA of another name", change: withFile(caFile, fixture.Holding(fixture.NewCA("other").Cert)), want: rule.Deny, says: "does not chain"},
		{name: "signed by a leaf", change: underALeaf, want: rule.Deny, says: "signed by leaf"},
	})
}

func TestKubeadmsEtcdPairs(t *testing.T) {
	const etcdCA = pki + "etcd/ca.crt"
	local := func(stem string, leaf *x509.Certificate, changes ...func(*node.Snapshot)) func(*node.Snapshot) {
		return kubeadms(append([]func(*node.Snapshot){func(s *node.Snapshot) {
			s.Config = kubeadmconfig.Read("apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: v1.34.0\n")
			s.Files[etcdCA], s.Files[pki+"etcd/ca.key"] = fixture.Holding(ca.Cert), fixture.KeyOf(ca.Cert)
			healthcheck := ca.Issue(fixture.Leaf{}).Cert
			s.Files[pki+"etcd/healthcheck-client.crt"], s.Files[pki+"etcd/healthcheck-client.key"] = fixture.Holding(healthcheck), fixture.KeyOf(healthcheck)
			s.Files[pki+stem+".crt"], s.Files[pki+stem+".key"] = fixture.Holding(leaf), fixture.KeyOf(leaf)
		}}, changes...)...)
	}
	expired := ca.Issue(fixture.Leaf{NotAfter: time.Now().Add(-time.Hour), Names: []string{"old.example.com"}}).Cert
	foreign := fixture.NewCA("other").Issue(fixture.Leaf{}).Cert
	early := ca.Issue(fixture.Leaf{}).Cert
	early.NotBefore = time.Now().Add(time.Hour)
	retired := *ca.Cert
	retired.NotAfter = time.Now().Add(-fixture.Day)

	testRule(t, "etcd-cert-unusable", []state{
		{name: "sound", change: local("etcd/peer", ca.Issue(fixture.Leaf{}).Cert)},
		{name: "only the date is wrong", change: local("etcd/peer", expired), want: rule.Deny, says: "etcd/peer.crt expired"},
		{name: "etcd's pair", change: local("etcd/server", foreign), want: rule.Deny, says: "connecting to etcd"},
		{name: "the API server's pair", change: local("apiserver-etcd-client", foreign), want: rule.Deny, says: "stops kube-apiserver"},
		{name: "a CA that has signed nothing here", change: local("etcd/healthcheck-client", foreign), want: rule.Deny, says: "healthcheck-client.crt"},
		{name: "a wrong clock", change: local("etcd/peer", early), want: rule.Deny, says: "clock"},
		{name: "a CA that has expired", change: local("etcd/peer", expired, withFile(etcdCA, fixture.Holding(&retired))), want: rule.Deny, says: "Do not replace a CA on one node alone"},
	})
}

func TestAnEtcdCAThatNoOtherNodeHasIsTheOddOne(t *testing.T) {
	replaced := func(othersCA *fixture.Pair) func(*node.Snapshot) {
		return func(s *node.Snapshot) {
			servers := fixture.Servers("master01", "master03")
			for i := range servers {
				trust := &facts.Trust{Accepts: []string{facts.KeyDigest(othersCA.Cert.RawSubjectPublicKeyInfo)}}
				servers[i].Report = &facts.Report{Time: time.Now(), Keys: &facts.Keys{EtcdCA: trust}}
			}
			s.Facts, s.Files[caFile] = facts.NewFacts(servers, fixture.Founded), fixture.Holding(stray.Cert)
		}
	}
	testRule(t, "etcd-cert-unusable", []state{
		{name: "the others have the CA of its key pair", change: replaced(ca), want: rule.Deny, says: "etcd.external.caFile: " + caFile + " is not the etcd CA of master01 and master03"},
		{name: "the others have its CA", change: replaced(stray), want: rule.Deny, says: "etcd.external.certFile"},
	})
}

var stray = fixture.NewCA("etcd-ca")

package e2e

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// fault is planted on master03.
type fault struct {
	name, action, rule, says string
	// file is the one that it spoils.
	file  string
	plant func(*servers)
	// mend is what the finding, or its runbook, says in words.
	mend func(*servers)
}

func takeFromMaster01(files ...string) func(*servers) {
	return func(s *servers) { s.copyFromFirst(odd, files...) }
}

func expire(stem, ca string) func(*servers) {
	return func(s *servers) {
		s.nodes[odd].write(s.T, pki+stem+".crt", signed(s.read(odd, pki+stem+".crt"), s.pair(odd, ca), fixture.InDays(-1)))
	}
}

func expireIn(kubeconfig string) func(*servers) {
	return func(s *servers) {
		s.editKubeconfig(odd, kubeconfig, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			user.ClientCertificateData = signed(user.ClientCertificateData, s.pair(odd, "ca"), fixture.InDays(-1))
		})
	}
}

// faultsWithCommands has each rule on a node that prints commands which need no cluster.
func faultsWithCommands() []fault {
	return []fault{
		{name: "the API server's pair is a copy", file: "apiserver", action: "deny", rule: "node-cert-lacks-name", says: "lacks 192.0.2.12", plant: takeFromMaster01("apiserver.crt", "apiserver.key")},
		{name: "etcd's peer pair is a copy", file: "peer", action: "deny", rule: "node-cert-lacks-name", says: "initial-advertise-peer-urls", plant: takeFromMaster01("etcd/peer.crt", "etcd/peer.key")},
		{name: "etcd's server pair is a copy", file: "server", action: "deny", rule: "node-cert-lacks-name", says: "advertise-client-urls", plant: takeFromMaster01("etcd/server.crt", "etcd/server.key")},
		{name: "etcd's peer pair is gone", file: "peer", action: "deny", rule: "etcd-file-missing", says: "1 denied", plant: func(s *servers) { s.remake(odd, "pki/etcd/peer.*") }},
		{name: "the API server's etcd pair is gone", file: "etcd-client", action: "deny", rule: "etcd-file-missing", says: "1 denied", plant: func(s *servers) { s.remake(odd, "pki/apiserver-etcd-*") }},
		{name: "a stored name is not signed", file: "apiserver", action: "warn", rule: "node-cert-lacks-name", says: "lacks lb.example.com", plant: func(s *servers) {
			s.nodes[odd].replaceIn(s.T, "/kubeadm.yaml", "[lb.example.com]", "[]")
			s.remake(odd, "pki/apiserver.crt pki/apiserver.key", "certs apiserver")
		}},
		{name: "the API server's certificate has expired", file: "apiserver", action: "deny", rule: "node-cert-unusable", says: "apiserver.crt expired", plant: expire("apiserver", "ca")},
		{name: "the kubelet client has expired", file: "kubelet-client", action: "deny", rule: "node-cert-unusable", says: "kubelet-client.crt expired", plant: expire("apiserver-kubelet-client", "ca")},
		{name: "etcd's peer certificate has expired", file: "peer", action: "deny", rule: "etcd-cert-unusable", says: "peer.crt expired", plant: expire("etcd/peer", "etcd/ca")},
		{name: "the scheduler's kubeconfig has expired", file: "scheduler", action: "deny", rule: "node-cert-unusable", says: "scheduler.conf expired", plant: expireIn("scheduler")},
		{name: "admin.conf has expired", file: "admin", action: "warn", rule: "node-cert-unusable", says: "admin.conf expired", plant: expireIn("admin")},
		{name: "another key", file: "front-proxy", action: "deny", rule: "node-cert-unusable", says: "is not the key of", plant: takeFromMaster01("front-proxy-client.key")},
		{name: "the front proxy's client is from another CA", file: "front-proxy", action: "deny", rule: "node-cert-unusable", says: "front-proxy-client.crt was signed by", plant: func(s *servers) {
			s.nodes[odd].write(s.T, pki+"front-proxy-client.crt", signed(s.read(odd, pki+"front-proxy-client.crt"), s.pair(odd, "ca"), time.Time{}))
		}},
		{name: "a kubeconfig is from another CA", file: "manager", action: "deny", rule: "node-cert-unusable", says: "controller-manager.conf was signed by", plant: func(s *servers) {
			s.editKubeconfig(odd, "controller-manager", func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
				user.ClientCertificateData = signed(user.ClientCertificateData, fixture.NewCA("kubernetes").TLS(), time.Time{})
			})
		}},
		{name: "kubelet.conf is admin.conf", file: "kubelet", action: "deny", rule: "kubelet-identity-wrong", says: "logs in as kubernetes-admin", plant: func(s *servers) {
			s.nodes[odd].write(s.T, "/etc/kubernetes/kubelet.conf", s.read(odd, "/etc/kubernetes/admin.conf"))
		}},
		{name: "kubelet.conf is another node's", file: "kubelet", action: "deny", rule: "kubelet-identity-wrong", says: "as the node master01", plant: func(s *servers) {
			s.nodes[odd].write(s.T, "/etc/kubernetes/kubelet.conf", s.read(0, "/etc/kubernetes/kubelet.conf"))
			s.preflight(odd, "--publish").Expect(s, 2, "pass --node").Without(s, "Published")
		}},
	}
}

// condition is what must not get worse: the findings on the node, and what it can never make again.
type condition struct {
	found sets.Set[string]
	keys  string
}

func (s *servers) condition() condition {
	s.Helper()
	c := condition{found: sets.New[string]()}
	for _, f := range s.adviceOn(odd) {
		if c.found.Insert(f.Rule + " " + f.Field); f.Action == "deny" {
			c.found.Insert(f.Rule + " " + f.Field + " denies")
		}
	}
	for _, file := range strings.Fields("ca.crt ca.key front-proxy-ca.crt front-proxy-ca.key etcd/ca.crt etcd/ca.key sa.key sa.pub") {
		content, _ := os.ReadFile(s.nodes[odd].path(pki + file))
		c.keys += string(content)
	}
	return c
}

// followInEveryWay runs each chain cut off after each of its commands, then whole, and then again. It returns what is left.
func (s *servers) followInEveryWay() sets.Set[string] {
	s.Helper()
	before := s.condition()
	for _, chain := range s.adviceOn(odd).chains() {
		commands := strings.Split(chain, " && ")
		for n := 1; n <= len(commands)+1; n++ {
			text := strings.Join(commands[:min(n, len(commands))], " && ")
			s.paste(odd, text).Must(s)
			after := s.condition()
			if worse := after.found.Difference(before.found); worse.Len() > 0 || after.keys != before.keys {
				s.Fatalf("worse by %v, or a CA or token key changed, after: %s", sets.List(worse), text)
			}
			before = after
		}
	}
	return before.found
}

func TestFollowingTheAdviceNeverLeavesANodeWorse(t *testing.T) {
	mostlyComputes(t)
	original, faults := newServers(t), faultsWithCommands()
	var cases [][]fault
	for _, f := range faults {
		cases = append(cases, []fault{f})
	}
	// A pair's faults are on different files.
	for random := rand.New(rand.NewPCG(1, 2)); len(cases) < len(faults)+8; {
		if a, b := faults[random.IntN(len(faults))], faults[random.IntN(len(faults))]; a.name != b.name && a.file != b.file {
			cases = append(cases, []fault{a, b})
		}
	}
	for _, planted := range cases {
		t.Run(strings.Join(slices.Compact([]string{planted[0].name, planted[len(planted)-1].name}), " and "), func(t *testing.T) {
			s := original.fresh(t)
			// Its report vouches for the CA that signs only one certificate on a node.
			s.publish(0)
			for _, f := range planted {
				f.plant(s)
			}
			if len(s.adviceOn(odd).chains()) == 0 {
				t.Fatalf("there are no commands: %+v", s.adviceOn(odd))
			}
			if left := s.followInEveryWay(); left.Len() > 0 {
				t.Errorf("%v is left", sets.List(left))
			}
		})
	}
}

func TestTheCommandsThatSignAgainKeepWhatMatters(t *testing.T) {
	mostlyComputes(t)
	original := newServers(t)
	oneMoreName := strings.Replace(stackedConfig, "[lb.example.com]", "[lb.example.com, new.example.com]", 1)
	refuses := func(s *servers, why string) {
		s.preflight(odd).Without(s, "mktemp")
		if printed := fmt.Sprint(s.adviceOn(odd)); !strings.Contains(printed, why) {
			s.Errorf("%q is not said: %s", why, printed)
		}
	}
	for name, run := range map[string]func(*servers){
		"someone keeps the next CA in new-pki": func(s *servers) {
			next := fixture.NewCA("next")
			s.nodes[odd].write(s.T, "/etc/kubernetes/new-pki/ca.crt", next.CertPEM)
			s.nodes[odd].write(s.T, "/etc/kubernetes/new-pki/ca.key", next.KeyPEM)
			s.store(oneMoreName)
			s.follow(odd)
			lab.Check(s, s.pair(odd, "apiserver").Leaf.CheckSignatureFrom(s.pair(odd, "ca").Leaf))
			if !holds(s.pair(odd, "apiserver").Leaf, "new.example.com") || !bytes.Equal(s.read(odd, "/etc/kubernetes/new-pki/ca.key"), next.KeyPEM) {
				s.Error("the name is not signed, or the next CA's key has changed")
			}
		},
		"the API server has a certificate of the company's": func(s *servers) {
			company := fixture.NewCA("company")
			s.nodes[odd].write(s.T, pki+"apiserver.crt", signed(s.read(odd, pki+"apiserver.crt"), company.TLS(), time.Time{}))
			for _, name := range kubeconfigs {
				s.editKubeconfig(odd, name, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
					cluster.CertificateAuthorityData = company.CertPEM
				})
			}
			s.store(oneMoreName)
			refuses(s, "nothing shows that its clients trust")
		},
		"the CA has expired": func(s *servers) {
			expire("apiserver", "ca")(s)
			expire("ca", "ca")(s)
			refuses(s, "Do not replace a CA on one node alone")
		},
		"the CA is one that nobody has": func(s *servers) {
			s.remake(odd, "pki/ca.*", "certs ca")
			refuses(s, "nothing shows that its clients trust")
		},
		"a lifetime of ten years, and a key with an owner": func(s *servers) {
			s.store(oneMoreName + "certificateValidityPeriod: 87600h\n")
			expire("etcd/server", "etcd/ca")(s)
			for _, key := range []string{"etcd/server.key", "apiserver.key"} {
				lab.Check(s, os.Chown(s.nodes[odd].path(pki+key), 1234, 1234))
			}
			s.follow(odd)
			for _, stem := range []string{"etcd/server", "apiserver"} {
				owner := fixture.Must(os.Stat(s.nodes[odd].path(pki + stem + ".key"))).Sys().(*syscall.Stat_t).Uid
				if end := s.pair(odd, stem).Leaf.NotAfter; end.Before(fixture.InDays(3600)) || owner != 1234 {
					s.Errorf("%s ends on %s, and its key belongs to %d", stem, end, owner)
				}
			}
		},
		"kubeadm is newer than the cluster": func(s *servers) {
			const stem = "apiserver-kubelet-client"
			old := s.pair(odd, stem).Leaf
			old.RawSubject, old.Subject.Organization, old.Subject.Names, old.NotAfter = nil, []string{"system:masters"}, nil, fixture.InDays(5)
			ca := s.pair(odd, "ca")
			der := fixture.Must(x509.CreateCertificate(nil, old, ca.Leaf, old.PublicKey, ca.PrivateKey))
			s.nodes[odd].write(s.T, pki+stem+".crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
			s.follow(odd)
			if renewed := s.pair(odd, stem).Leaf; renewed.NotAfter.Before(fixture.InDays(300)) || renewed.Subject.Organization[0] != "system:masters" {
				s.Errorf("it is for %s until %s", renewed.Subject, renewed.NotAfter)
			}
			s.remake(odd, "pki/"+stem+".*")
			refuses(s, "a group that the cluster does not bind yet")
		},
		"ten certificates have expired": func(s *servers) {
			for stem, ca := range map[string]string{
				"apiserver": "ca", "apiserver-kubelet-client": "ca", "front-proxy-client": "front-proxy-ca",
				"apiserver-etcd-client": "etcd/ca", "etcd/server": "etcd/ca", "etcd/peer": "etcd/ca", "etcd/healthcheck-client": "etcd/ca",
			} {
				expire(stem, ca)(s)
			}
			for _, name := range []string{"admin", "scheduler", "controller-manager"} {
				expireIn(name)(s)
			}
			if found := s.adviceOn(odd); len(found) != 10 || len(found.chains()) != 1 || strings.Count(found.chains()[0], " && ") > 3 {
				s.Errorf("%d findings have the commands %q", len(found), found.chains())
			}
			if left := s.followInEveryWay(); left.Len() > 0 {
				s.Errorf("%v is left", sets.List(left))
			}
		},
	} {
		t.Run(name, func(t *testing.T) { run(original.fresh(t)) })
	}
}

package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

func TestServersThatAgree(t *testing.T) {
	mostlyComputes(t)
	original := newServers(t)
	release := original.cluster.Install(t, "--set=replicas=1")
	t.Run("faults", func(t *testing.T) { testFaultsAreFound(t, original, release) })
	t.Run("cluster-info", func(t *testing.T) { testANewEndpoint(original.fresh(t), release) })
	t.Run("no majority", func(t *testing.T) { testThreeTokenKeys(original.fresh(t)) })
	t.Run("a repeated flag", func(t *testing.T) { testKeepingARepeatedFlag(original.fresh(t)) })
	t.Run("files that cannot be read", func(t *testing.T) { testUnreadableFiles(t, original) })
	for name, state := range healthyStates {
		t.Run(name, func(t *testing.T) {
			s := original.fresh(t)
			state(s)
			s.requireAgreement(0, 1, 2)
		})
	}
}

// Every fault is on master03.
const odd = 2

func testFaultsAreFound(t *testing.T, original *servers, release *lab.Release) {
	for _, fault := range append(faultsOfOneNode(), []fault{
		{name: "the signing certificate is a bundle", action: "deny", rule: "node-cert-unusable", says: "is a bundle",
			plant: func(s *servers) {
				s.nodes[odd].write(s.T, pki+"ca.crt", append(s.read(odd, pki+"ca.crt"), fixture.NewCA("next").CertPEM...))
			},
		},
		{name: "its own token key", action: "deny", rule: "server-keys-differ", says: "master03 uses a service account signing key",
			plant: func(s *servers) { s.remake(odd, "pki/sa.*", "certs sa") }},
		{name: "its own front-proxy CA", action: "deny", rule: "server-keys-differ", says: "Do not overwrite",
			plant: func(s *servers) { s.remake(odd, "pki/front-proxy-*", "certs all") }},
		{name: "its own etcd CA", action: "deny", rule: "server-keys-differ", says: "Do not overwrite",
			plant: func(s *servers) {
				s.remake(odd, "pki/etcd/ca.* pki/etcd/server.* pki/etcd/peer.* pki/etcd/healthcheck-client.* pki/apiserver-etcd-client.*", "certs all")
			}},
		{name: "its own cluster CA", action: "deny", rule: "server-keys-differ", says: "cluster CA",
			plant: func(s *servers) {
				s.remake(odd, "*.conf pki/ca.* pki/apiserver.* pki/apiserver-kubelet-*", "certs all", "kubeconfig all")
			}},
	}...) {
		t.Run(fault.name, func(t *testing.T) {
			s := original.fresh(t)
			fault.plant(s)
			s.publish(odd, 0, 1)
			code := map[string]int{"deny": 1, "warn": 0}[fault.action]
			scan(t, s.cluster).Expect(t, code, fault.rule, fault.says, "master03")
			gauge := func(node string) []string {
				return []string{`node="` + node, `rule="` + fault.rule, `action="` + fault.action}
			}
			awaitMetric(t, release, 1, "certlatch_node_findings", gauge("master03")...)
			awaitMetric(t, release, 0, "certlatch_node_findings", gauge("master02")...)

			if fault.renews != "" {
				s.nodes[odd].kubeadm(t, "certs", "renew", fault.renews, "--config=/kubeadm.yaml").Must(t)
				s.requireAgreement(0, 1, 2)
			}
		})
	}
}

// requireAgreement lets these nodes report. It accepts no finding but the drift of a flag that the test has edited.
func (s *servers) requireAgreement(nodes ...int) {
	s.Helper()
	s.publish(nodes...)
	for _, f := range findingsIn(s.T, scan(s.T, s.cluster, "--output=json").Must(s)) {
		if f.Rule != "manifest-drift" || !slices.Contains(s.editedFlags, f.Field) {
			s.Fatalf("a false alarm: %+v", f)
		}
	}
}

func testANewEndpoint(s *servers, release *lab.Release) {
	const host = "new.example.com"
	s.publish(0, 1, 2)
	patchConfig(s.T, s.cluster, strings.Replace(stackedConfig, "api.example.com", host, 1)).Expect(s, 0, "api-endpoint-changed", "master01, master02 and master03")
	s.store(strings.NewReplacer("api.example.com", host, "[lb.example.com]", "[lb.example.com, api.example.com]").Replace(stackedConfig))
	s.publish(0, 1, 2)
	scan(s.T, s.cluster).Expect(s, 0, "cluster-info-stale", "admin.conf: It names", "a join would fail", "0 denied, 3 warned")
	awaitMetric(s.T, release, 1, "certlatch_cluster_findings", "cluster-info-stale")

	for i := range s.nodes {
		s.addSAN(i)
		if leaf := s.pair(i, "apiserver").Leaf; leaf.VerifyHostname(host) != nil || leaf.VerifyHostname("api.example.com") != nil {
			s.Fatalf("%s has the SANs %v", nameOf(i), leaf.DNSNames)
		}
		s.editKubeconfig(i, "admin", func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
			cluster.Server = "https://" + host + ":6443"
		})
	}
	s.announce("https://"+host+":6443", s.read(0, pki+"ca.crt"))
	s.requireAgreement(0, 1, 2)
	awaitMetric(s.T, release, 0, "certlatch_cluster_findings")
}

func testThreeTokenKeys(s *servers) {
	var all []byte
	for i := range s.nodes {
		s.remake(i, "pki/sa.*", "certs sa")
		all = append(all, s.read(i, pki+"sa.pub")...)
	}
	s.publish(0, 1, 2)
	scan(s.T, s.cluster).Expect(s, 1, "token signing key", "certlatch rules server-keys-differ", "compared by name alone")
	for _, n := range s.nodes {
		n.write(s.T, pki+"sa.pub", all)
	}
	s.requireAgreement(0, 1, 2)
	s.inTurn(func(i int) { s.copyFromFirst(i, "sa.key") })
}

func testKeepingARepeatedFlag(s *servers) {
	const flag = "    - --service-account-key-file=" + pki
	s.nodes[odd].write(s.T, pki+"next.pub", s.read(odd, pki+"sa.pub"))
	s.nodes[odd].replaceIn(s.T, apiServerManifest, flag+"sa.pub\n", flag+"next.pub\n"+flag+"sa.pub\n")
	byHand := s.read(odd, apiServerManifest)
	s.preflight(odd).Expect(s, 0, "--service-account-key-file", "next.pub")

	stored := stackedConfig + "  - {name: service-account-key-file, value: " + pki + "sa.pub}\n  - {name: service-account-key-file, value: " + pki + "next.pub}\n"
	patchConfig(s.T, s.cluster, stored).Must(s)
	s.preflight(odd).Expect(s, 0, "no findings")
	s.nodes[odd].write(s.T, "/kubeadm.yaml", fixture.InitFile(odd+1, stored))
	s.remake(odd, "manifests/kube-apiserver.yaml", "control-plane apiserver")
	if byKubeadm := s.read(odd, apiServerManifest); !bytes.Equal(byKubeadm, byHand) {
		s.Errorf("kubeadm wrote:\n%s\nwant:\n%s", byKubeadm, byHand)
	}
}

func testUnreadableFiles(t *testing.T, original *servers) {
	s := original.fresh(t)
	n := s.nodes[odd]
	s.copyFromFirst(odd, "etcd/peer.crt", "etcd/peer.key")
	for _, file := range []string{pki + "apiserver.crt", pki + "sa.key", encryptionFile, "/etc/kubernetes/scheduler.conf", managerManifest} {
		sound := s.read(odd, file)
		for name, content := range map[string][]byte{"empty": nil, "a key": s.read(odd, pki+"ca.key"), "huge": bytes.Repeat([]byte("a: b\n"), 4<<20)} {
			if file == pki+"sa.key" && name == "a key" {
				continue
			}
			n.write(t, file, content)
			result := s.preflight(odd)
			result.Expect(t, 1, "etcd/peer.crt lacks", file[strings.LastIndex(file, "/")+1:])
		}
		n.write(t, file, sound)
	}

	s.publish(odd)
	report := s.cluster.Kubectl(t, "get", "node", "master03", "--output=json").Expect(t, 0, "aescbc/key1")
	raw := fixture.Must(base64.StdEncoding.DecodeString(s.secret))
	for _, secret := range [][]byte{raw, []byte(s.secret), s.read(odd, encryptionFile)} {
		sum := sha256.Sum256(secret)
		report.Without(t, s.secret, hex.EncodeToString(sum[:4]), base64.StdEncoding.EncodeToString(sum[:6]))
	}
}

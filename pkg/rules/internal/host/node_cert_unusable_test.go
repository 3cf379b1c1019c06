package host_test

import (
	"testing"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestNodeCertUnusable(t *testing.T) {
	inDays := func(days time.Duration) fixture.Leaf {
		return fixture.Leaf{CommonName: "system:node:master02", Names: servedNames, NotAfter: time.Now().Add(days * fixture.Day)}
	}
	other := fixture.NewCA("other")
	lapsed := *clusterCA.Cert
	lapsed.NotAfter = time.Now().Add(-fixture.Day)
	ending := *clusterCA.Cert
	ending.NotAfter = fixture.InDays(200)
	rotating := func(days time.Duration, more ...func(*node.Snapshot)) func(*node.Snapshot) {
		return kubeadms(append(more, loggingIn(node.KubeletKubeconfig, clusterCA, inDays(days)), func(s *node.Snapshot) {
			k := s.Kubeconfigs[node.KubeletKubeconfig]
			k.CertFile, k.KeyFile = node.RotatedKubeletPair, node.RotatedKubeletPair
			s.Kubeconfigs[node.KubeletKubeconfig] = k
		})...)
	}
	withFlag := func(pod, flag, file string, content node.File) func(*node.Snapshot) {
		return func(s *node.Snapshot) {
			if s.Pods[pod].Flags == nil {
				s.Pods[pod] = facts.Pod{Flags: map[string][]string{}}
			}
			s.Pods[pod].Flags[flag], s.Files[file] = []string{file}, content
		}
	}
	runningWith := func(leaf fixture.Leaf) func(*node.Snapshot) {
		own := ca.Issue(leaf).Cert
		return kubeadms(withFlag(kubeadmconfig.APIServer, "etcd-certfile", etcdDir+"own.pem", fixture.Holding(own)), withFlag(kubeadmconfig.APIServer, "etcd-keyfile", etcdDir+"own-key.pem", fixture.KeyOf(own)))
	}
	signingWith := func(signer *fixture.Pair) func(*node.Snapshot) {
		const pod = "kube-controller-manager"
		return kubeadms(withFlag(pod, "cluster-signing-cert-file", "/signer.crt", fixture.Holding(signer.Cert)), withFlag(pod, "cluster-signing-key-file", "/signer.key", fixture.KeyOf(signer.Cert)))
	}
	testRule(t, "node-cert-unusable", []state{
		{name: "no manifests"},
		{name: "sound", change: kubeadms()},
		{name: "a bundle", change: kubeadms(withFile(pki+"ca.crt", fixture.Holding(other.Cert, clusterCA.Cert)))},
		{name: "out of sight", change: kubeadms(withFile(pki+"apiserver.crt", node.File{Unseen: true}))},
		{name: "the kubelet's will rotate", change: rotating(10)},
		{name: "the kubelet's should have", change: rotating(5), want: rule.Warn, says: "should have renewed it"},
		{name: "the kubelets' last a day", change: rotating(1, withFlag("kube-controller-manager", "cluster-signing-duration", "24h", node.File{}))},
		{name: "the kubelet's is embedded", change: kubeadms(withFile(node.RotatedKubeletPair, node.File{})), want: rule.Warn, says: "embedded"},
		{name: "a CA with 200 days left", change: kubeadms(withFile(pki+"ca.crt", fixture.Holding(&ending))), want: rule.Warn, says: "ca.crt expires on"},
		{name: "an expired CA stands in for what it signed", change: kubeadms(withFile(pki+"ca.crt", fixture.Holding(&lapsed)), serving(clusterCA, inDays(-1))), want: rule.Deny, says: "ca.crt expired on"},
		{name: "an encryption file that does not parse", change: kubeadms(func(s *node.Snapshot) { s.EncryptionFault = "is not one" }), want: rule.Deny, says: "would exit at its next start. Do not restart"},
		{name: "two aescbc secrets under one name", want: rule.Deny, says: "one value in 255", change: kubeadms(func(s *node.Snapshot) {
			s.Encryption = facts.Encryption{"secrets": {{Name: "aescbc/key1", MAC: "a"}, {Name: "aescbc/key1", MAC: "b"}}}
		})},
		{name: "the kubelet's did not", change: kubeadms(loggingIn(node.KubeletKubeconfig, clusterCA, inDays(-1))), want: rule.Deny, says: "kubelet.conf expired"},
		{name: "expired", change: kubeadms(serving(clusterCA, inDays(-1))), want: rule.Deny, says: "apiserver.crt expired"},
		{name: "expiring", change: kubeadms(serving(clusterCA, inDays(10))), want: rule.Warn, says: "apiserver.crt expires on"},
		{name: "not valid yet", change: kubeadms(serving(clusterCA, fixture.Leaf{NotBefore: time.Now().Add(fixture.Day)})), want: rule.Deny, says: "clock"},
		{name: "no key", change: kubeadms(withFile(pki+"apiserver.key", absent())), want: rule.Deny, says: "apiserver.key is missing"},
		{name: "another key", change: kubeadms(withFile(pki+"apiserver.key", fixture.KeyOf(other.Cert))), want: rule.Deny, says: "apiserver.key is not the key of"},
		{name: "admin.conf of another CA", change: kubeadms(loggingIn(node.AdminKubeconfig, other, inDays(99))), want: rule.Warn, says: "admin.conf was signed by other"},
		{name: "its own etcd pair", change: runningWith(inDays(99))},
		{name: "its own etcd pair has expired", change: runningWith(inDays(-1)), want: rule.Deny, says: "own.pem expired"},
		{name: "the signer in a file of its own", change: signingWith(clusterCA)},
		{name: "a signer that the API server does not trust", change: signingWith(other), want: rule.Deny, says: "the kubelets' next certificates"},
		{name: "a rotation that stalled", change: kubeadms(withFile(pki+"ca.crt", fixture.Holding(&lapsed, other.Cert))), want: rule.Deny,
			says: "apiserver.crt depends on the CA kubernetes, which expired | kubelet.conf depends on"},
		{name: "an old copy of the CA", change: kubeadms(func(s *node.Snapshot) {
			k := s.Kubeconfigs[node.KubeletKubeconfig]
			k.CA = fixture.Holding(&lapsed)
			s.Kubeconfigs[node.KubeletKubeconfig] = k
		}), want: rule.Deny, says: "has a copy of the CA that expired"},
		{name: "a CA that signed nothing here", change: kubeadms(loggingIn(node.AdminKubeconfig, clusterCA, inDays(99)), withFile(pki+"ca.crt", fixture.Holding(other.Cert))),
			want: rule.Deny, says: "Do not overwrite or delete any CA"},
	})
}

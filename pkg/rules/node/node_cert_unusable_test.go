package node

import (
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestNodeCertUnusable(t *testing.T) {
	inDays := func(days time.Duration) fixture.Leaf {
		return fixture.Leaf{CommonName: "system:node:master02", Names: servedNames, NotAfter: time.Now().Add(days * fixture.Day)}
	}
	other := fixture.NewCA("other")
	testRule(t, nodeCertUnusable, []state{
		{name: "no manifests"},
		{name: "sound", change: kubeadms()},
		{name: "a bundle", change: kubeadms(withFile(pki+"ca.crt", holding(other.Cert, clusterCA.Cert)))},
		{name: "out of sight", change: kubeadms(withFile(pki+"apiserver.crt", File{Unseen: true}))},
		{name: "the kubelet's will rotate", change: kubeadms(loggingIn(KubeletKubeconfig, clusterCA, inDays(10)))},
		{name: "the kubelet's did not", change: kubeadms(loggingIn(KubeletKubeconfig, clusterCA, inDays(-1))), want: rule.Deny, says: "restart the kubelet"},
		{name: "expired", change: kubeadms(serving(clusterCA, inDays(-1))), want: rule.Deny, says: "kubeadm init phase certs apiserver"},
		{name: "expiring", change: kubeadms(serving(clusterCA, inDays(10))), want: rule.Warn, says: "apiserver.crt expires on"},
		{name: "not valid yet", change: kubeadms(serving(clusterCA, fixture.Leaf{NotBefore: time.Now().Add(fixture.Day)})), want: rule.Deny, says: "clock"},
		{name: "an external CA", change: kubeadms(serving(clusterCA, inDays(-1)), withFile(pki+"ca.key", absent())), want: rule.Deny, says: "kubeadm cannot do that here"},
		{name: "no key", change: kubeadms(withFile(pki+"apiserver.key", absent())), want: rule.Deny, says: "apiserver.key is missing"},
		{name: "another key", change: kubeadms(withFile(pki+"apiserver.key", keyOf(other.Cert))), want: rule.Deny, says: "does not match the key"},
		{name: "admin.conf of another CA", change: kubeadms(loggingIn(AdminKubeconfig, other, inDays(99))), want: rule.Warn, says: "admin.conf was signed by other"},
		{name: "a CA that signed nothing here", change: kubeadms(loggingIn(AdminKubeconfig, clusterCA, inDays(99)), withFile(pki+"ca.crt", holding(other.Cert))),
			want: rule.Deny, says: "before you sign anything"},
	})
}

package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func kubeletIs(user string) func(*node.Snapshot) {
	return loggingIn(node.KubeletKubeconfig, clusterCA, fixture.Leaf{CommonName: user})
}

func inACluster(s *node.Snapshot) { s.Facts = fixture.Facts("master01", "master02") }

func TestKubeletIdentityWrong(t *testing.T) {
	floating := func(s *node.Snapshot) {
		serving(clusterCA, fixture.Leaf{Names: []string{"master02", "192.0.2.10"}})(s)
		s.APIServer()["advertise-address"] = []string{"192.0.2.10"}
	}
	testRule(t, "kubelet-identity-wrong", []state{
		{name: "no kubelet.conf"},
		{name: "its own", change: kubeadms()},
		{name: "a Node that the certificate calls otherwise", change: kubeadms(inACluster, serving(clusterCA, fixture.Leaf{Names: []string{"ip-11", "192.0.2.11"}}))},
		{name: "an administrator's", change: kubeadms(kubeletIs("kubernetes-admin")), want: rule.Deny, says: "no node's identity"},
		{name: "another node's", change: kubeadms(kubeletIs("system:node:master01")), want: rule.Deny, says: "this node is master02"},
		{name: "another node's, by the Nodes", change: kubeadms(inACluster, kubeletIs("system:node:master01")), want: rule.Deny, says: "this node is master02"},
		{name: "an address that another Node has", change: kubeadms(inACluster, floating)},
		{name: "the same, with every node in the certificate", change: kubeadms(inACluster, floating, func(s *node.Snapshot) {
			serving(clusterCA, fixture.Leaf{Names: []string{"master01", "master02"}})(s)
			s.HostName = "master02"
		})},
	})
}

func TestAReportGoesOnlyToTheNodeOfItsFiles(t *testing.T) {
	namesBoth := serving(clusterCA, fixture.Leaf{Names: append([]string{"master01"}, servedNames...)})
	storesBoth := func(s *node.Snapshot) { s.Config.CertSANs = []string{"master01", "master02"} }
	noKubelet := func(s *node.Snapshot) { clear(s.Kubeconfigs) }
	for _, test := range []struct {
		change            func(*node.Snapshot)
		flag, host, wants string
	}{
		{kubeadms(), "", "laptop", "master02<nil>"},
		{kubeadms(kubeletIs("system:node:master01")), "", "master02", "pass --node"},
		{kubeadms(kubeletIs("system:node:master01")), "master02", "", "master02<nil>"},
		{kubeadms(inACluster, kubeletIs("system:node:master01"), namesBoth), "", "", "pass --node"},
		{kubeadms(kubeletIs("system:node:master01"), namesBoth, storesBoth), "", "master02", "pass --node"},
		{kubeadms(namesBoth, storesBoth), "", "master02.example.com", "master02<nil>"},
		{kubeadms(noKubelet), "", "Master02", "master02<nil>"},
		{kubeadms(noKubelet), "", "", "pass --node"},
	} {
		s := &node.Snapshot{Config: kubeadmconfig.Read(fixture.Kubespray("master01")), Files: map[string]node.File{}, NodeName: test.flag}
		test.change(s)
		if got := fmt.Sprint(s.NameToPublishUnder(test.host)); !strings.HasSuffix(got, test.wants) {
			t.Errorf("--node %q on the host %q: %s", test.flag, test.host, got)
		}
	}
}

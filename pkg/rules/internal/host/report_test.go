package host_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestAReportThatIsCutKeepsTheConfiguredPairAndSharedNames(t *testing.T) {
	kept := []string{"ca.pem", "node-zeta.pem", "node-zeta-key.pem", "shared.pem"}
	listing := node.Directory{}
	for _, name := range kept {
		listing[name] = node.File{}
	}
	for n := range 1500 {
		listing[fmt.Sprintf("node-worker%04d.pem", n)] = node.File{}
	}
	snapshot := fixture.Must(node.NewSnapshot(fixture.Kubespray("zeta")))
	snapshot.Directories = map[string]node.Directory{"/etc/ssl/etcd/ssl": listing}

	report := facts.ParseReport(rules.Report(snapshot, nil, time.Now()).Encode())
	for _, name := range kept {
		if _, presence := report.Lookup(etcdDir+name, time.Now()); presence != facts.Present || !report.IsPartial() {
			t.Errorf("%s: got %d, and partial is %t", name, presence, report.IsPartial())
		}
	}
}

func TestAReportThatLeavesFindingsOutSaysSo(t *testing.T) {
	for count, isCut := range map[int]bool{10: false, 14: true} {
		snapshot := fixture.Must(node.NewSnapshot("apiVersion: kubeadm.k8s.io/v1beta4\nkubernetesVersion: v1.34.3\n"))
		byHand := map[string][]string{}
		for n := range count {
			byHand[fmt.Sprint("flag", n)] = []string{"true"}
		}
		snapshot.Pods["kube-scheduler"] = facts.Pod{Flags: byHand}
		report := rules.Report(snapshot, rules.EvaluateNodeFiles(rules.DefaultPolicy(), snapshot, time.Now()).Results, time.Now())
		if len(report.Findings) != 10 || report.Cut != isCut {
			t.Errorf("of %d findings it keeps %d, and cut is %t", count, len(report.Findings), report.Cut)
		}
	}
}

func TestAKubeconfigCountsAsChangedWhenItsCertificateWasSigned(t *testing.T) {
	const file = "/etc/kubernetes/scheduler.conf"
	written := time.Now().Truncate(time.Second)
	signed := written.Add(-30 * fixture.Day)
	for name, validity := range map[string]fixture.Leaf{
		"by a current kubeadm": {NotBefore: signed.Add(-5 * time.Minute), NotAfter: signed.Add(365 * fixture.Day)},
		"by an older kubeadm":  {NotBefore: clusterCA.Cert.NotBefore, NotAfter: signed.Add(365 * fixture.Day)},
		"by another CA":        {NotBefore: signed, NotAfter: signed.Add(90 * fixture.Day)},
	} {
		s := fixture.Must(node.NewSnapshot(fixture.Kubespray("master01")))
		kubeadms(loggingIn(file, clusterCA, validity))(s)
		s.Pods["kube-scheduler"] = fixture.Pod(map[string]string{"kubeconfig": file})
		rewritten := s.Kubeconfigs[file]
		rewritten.Modified = written
		s.Kubeconfigs[file] = rewritten
		if got := rules.Report(s, nil, written).Keys.Kubeconfigs["kube-scheduler"]; !got.Equal(signed) {
			t.Errorf("%s: it changed at %s, want %s", name, got, signed)
		}
	}
}

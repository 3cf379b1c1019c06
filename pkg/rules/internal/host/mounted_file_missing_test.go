package host_test

import (
	"testing"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestMountedFileMissing(t *testing.T) {
	with := func(path string, file node.File) func(*node.Snapshot) {
		return func(s *node.Snapshot) {
			s.Config = kubeadmconfig.Read(fixture.Kubespray("master01") + `apiServer:
  extraArgs: {audit-policy-file: /etc/audit/rules.yaml, etcd-cafile: ` + caFile + `}
  extraVolumes: [{name: etc, hostPath: /etc, mountPath: /etc}, {name: audit, hostPath: /srv/audit, mountPath: /etc/audit}]`)
			s.Files[path] = file
		}
	}
	testRule(t, "mounted-file-missing", []state{
		{name: "there", change: with("/srv/audit/rules.yaml", node.File{})},
		{name: "missing", change: with("/srv/audit/rules.yaml", absent()), want: rule.Deny, says: "audit-policy-file: /srv/audit/rules.yaml is missing"},
		{name: "missing only under the pod's name for it", change: with("/etc/audit/rules.yaml", absent())},
		{name: "out of sight", change: with("/srv/audit/rules.yaml", node.File{Unseen: true})},
		{name: "another check's", change: with(caFile, absent())},
	})
}

func TestAMachineThatIsAboutToJoinNeedsOnlyWhatAJoinDoesNotBring(t *testing.T) {
	for _, stored := range []string{"apiVersion: kubeadm.k8s.io/v1beta3\n", fixture.Kubespray("master01")} {
		s := fixture.Must(node.NewSnapshot(stored + "apiServer: {extraArgs: {audit-policy-file: " + pki + "audit.yaml, kubelet-certificate-authority: " + pki + "ca.crt}}"))
		s.HasNoManifests, s.Kubeconfigs = true, map[string]node.Kubeconfig{node.KubeletKubeconfig: {Absence: "is missing"}}
		for _, file := range append(s.Config.Files(), s.Config.MountedFiles()...) {
			s.Files[file.Value] = absent()
		}
		results := rules.EvaluateNodeFiles(rules.DefaultPolicy(), s, time.Now()).Results
		if len(results) != 1 || results[0].Action != rules.Deny || results[0].Value != pki+"audit.yaml" {
			t.Errorf("got %v", results.Worded())
		}
	}
}

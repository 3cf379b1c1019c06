package host_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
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

func TestAVolumeMustBeWhatItsPathTypeSays(t *testing.T) {
	with := func(pathType string, kind node.PathKind) func(*node.Snapshot) {
		return func(s *node.Snapshot) {
			s.Config = kubeadmconfig.Read(fixture.Kubespray("master01") + "scheduler: {extraVolumes: [{name: a, hostPath: /srv/a, mountPath: /a, pathType: '" + pathType + "'}]}")
			s.HostPaths = map[string]node.PathKind{"/srv/a": kind}
		}
	}
	mounted := func(s *node.Snapshot) {
		with("File", node.PathMissing)(s)
		s.Pods[kubeadmconfig.Scheduler] = facts.Pod{Mounts: kubeadmconfig.Mounts{{Name: "a", HostPath: "/srv/a", MountPath: "/a"}}}
	}
	testRule(t, "mounted-file-missing", []state{
		{name: "a file for a directory", change: with("DirectoryOrCreate", node.PathFile), want: rule.Deny, says: "/srv/a is a file"},
		{name: "a directory for a file", change: with("FileOrCreate", node.PathDirectory), want: rule.Deny, says: "FileOrCreate"},
		{name: "a missing file", change: with("File", node.PathMissing), want: rule.Deny, says: "scheduler.extraVolumes"},
		{name: "one that the kubelet makes", change: with("DirectoryOrCreate", node.PathMissing)},
		{name: "a file", change: with("File", node.PathFile)},
		{name: "no pathType", change: with("", node.PathMissing)},
		{name: "out of sight", change: with("File", "")},
		{name: "one that the pod has already", change: mounted},
	})
}

func TestAnInputFileInAFormatThatIsRemoved(t *testing.T) {
	for _, test := range []struct {
		stored, apiVersion string
		target             uint
		want               rules.Action
	}{
		{"v1.28.4", "v1beta3", 0, rules.Warn},
		{"v1.28.4", "v1beta3", 29, rules.Deny},
		{"v1.28.4", "v1beta3", 28, rules.Warn},
		{"v1.27.4", "v1beta3", 28, rules.Allow},
		{"v1.28.4", "v1", 29, rules.Allow},
	} {
		s := fixture.Must(node.NewSnapshot(strings.Replace(fixture.Kubespray("master01"), "v1.34.3", test.stored, 1) +
			"scheduler: {extraArgs: {config: /srv/s.yaml}, extraVolumes: [{name: a, hostPath: /srv, mountPath: /srv}]}"))
		s.Files["/srv/s.yaml"], s.UpgradeTo = node.File{APIVersion: "kubescheduler.config.k8s.io/" + test.apiVersion}, test.target

		results := rules.EvaluateNodeFiles(rules.DefaultPolicy(), s, time.Now()).Results
		results = slices.DeleteFunc(results, func(r rules.Result) bool { return r.Rule != "mounted-file-missing" })
		if results.Action() != test.want || test.want != rules.Allow && !strings.Contains(results[0].Problem, "1.29") {
			t.Errorf("%+v: got %v", test, results.Worded())
		}
		for _, reported := range rules.Report(s, results, time.Now()).Findings {
			if !reported.StopsUpgrade || reported.FromMinor != 29 {
				t.Errorf("%+v: the report has %+v", test, reported)
			}
		}
	}
}

package node

import (
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/test/fixture"
)

const ssl = "/etc/ssl/etcd/ssl/"

func TestAReportSaysOnlyWhatWasSeen(t *testing.T) {
	root, ca, canary := t.TempDir(), fixture.NewCA("etcd-ca"), fixture.NewCanary()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.MkdirAll(root+ssl+"directory.pem", 0o700))
	for stem, pair := range map[string]*fixture.Pair{
		"ca": ca, "own": ca.Issue(fixture.Leaf{}), "foreign": fixture.NewCA("etcd-ca").Issue(fixture.Leaf{}),
		"server": ca.Issue(fixture.Leaf{Usage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}),
	} {
		must(os.WriteFile(root+ssl+stem+".pem", pair.CertPEM, 0o600))
		must(os.WriteFile(root+ssl+stem+"-key.pem", pair.KeyPEM, 0o600))
	}
	pasted := strings.ReplaceAll(strings.Split(string(canary.PEM), "\n")[2], "/", "A")
	must(os.WriteFile(root+ssl+"canary.pem", canary.PEM, 0o600))
	for link, target := range map[string]string{"linked.pem": "own.pem", "linked-key.pem": ssl + "own-key.pem", "dangling.pem": "absent.pem", "node-a.pem": "/srv/a.pem"} {
		must(os.Symlink(target, filepath.Join(root, ssl, link)))
	}
	read := func(mounts ...string) (*node.Snapshot, *facts.Report) {
		snapshot := fixture.Must(node.NewSnapshot(fixture.Kubespray("a")))
		must(Read(t.Context(), snapshot, Options{Root: Root{Dir: root, Mounts: mounts}, Offline: true, ListDirectories: true}))
		return snapshot, facts.ParseReport(rules.Report(snapshot, nil, time.Now()).Encode())
	}
	expect := func(report *facts.Report, name string, want facts.Presence, key string) {
		t.Helper()
		if file, got := report.Lookup(ssl+name, time.Now()); got != want || file.Key != key {
			t.Errorf("%s: got %d with the key %q, want %d with %q", name, got, file.Key, want, key)
		}
	}

	_, report := read()
	if report.IsPartial() {
		t.Error("a whole report passes for partial")
	}
	expect(report, "own.pem", facts.Present, "own-key.pem")
	expect(report, "linked.pem", facts.Present, "linked-key.pem")
	for _, noClientPair := range []string{"ca.pem", "foreign.pem", "server.pem", "own-key.pem"} {
		expect(report, noClientPair, facts.Present, "")
	}
	for _, missing := range []string{"dangling.pem", "directory.pem", "node-a.pem", "absent.pem"} {
		expect(report, missing, facts.Missing, "")
	}

	_, report = read("/etc/ssl/etcd")
	expect(report, "node-a.pem", facts.Unknown, "")
	expect(report, "dangling.pem", facts.Missing, "")

	for _, mount := range []string{"/etc/kubernetes", "/etc/ssl/et"} {
		snapshot, report := read(mount)
		expect(report, "absent.pem", facts.Unknown, "")
		if !report.IsPartial() {
			t.Errorf("a report that saw nothing of %s passes for whole", ssl)
		}
		if verdict := rules.EvaluateNodeFiles(rules.DefaultPolicy(), snapshot, time.Now()).Results.Worded(); len(verdict) > 0 {
			t.Errorf("findings on files outside %s: %v", mount, verdict)
		}
	}

	must(os.WriteFile(root+ssl+pasted, nil, 0o600))
	_, report = read()
	if canary.FoundIn(report.Encode()) != "" {
		t.Errorf("the key leaked: %s", report.Encode())
	}
}

func TestAnEtcdArgumentIsFollowedThroughItsVolume(t *testing.T) {
	root, ca := t.TempDir(), fixture.NewCA("etcd-ca")
	pair := ca.Issue(fixture.Leaf{})
	for file, data := range map[string][]byte{
		ssl + "ca.pem": ca.CertPEM, ssl + "node-a.pem": pair.CertPEM, ssl + "node-a-key.pem": pair.KeyPEM, "/srv/pki/bundle.pem": ca.CertPEM,
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(root+file), 0o700), os.WriteFile(root+file, data, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{"bundle.pem": "[]", "absent.pem": "/srv/pki/absent.pem is missing"} {
		snapshot := fixture.Must(node.NewSnapshot(fixture.Kubespray("a") +
			"apiServer: {extraArgs: {etcd-cafile: /pki/" + name + "}, extraVolumes: [{name: a, hostPath: /srv/pki, mountPath: /pki}]}"))
		if err := Read(t.Context(), snapshot, Options{Root: Root{Dir: root}, Offline: true, ListDirectories: true}); err != nil {
			t.Fatal(err)
		}
		verdict := fmt.Sprint(rules.EvaluateNodeFiles(rules.DefaultPolicy(), snapshot, time.Now()).Results.Worded())
		if !strings.Contains(verdict, want) || len(snapshot.Directories["/srv/pki"]) != 1 {
			t.Errorf("%s: got %s, and the directories %v", name, verdict, snapshot.Directories)
		}
	}
}

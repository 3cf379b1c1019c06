package e2e

import (
	"crypto/rand"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// runbook returns the code blocks of one section of that page, each with its language in front.
func runbook(t *testing.T, heading string) [][]string {
	t.Helper()
	_, section, _ := strings.Cut(string(lab.ReadFile(t, lab.InProject("docs/runbooks.md"))), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var blocks [][]string
	for _, match := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, match[1:])
	}
	return blocks
}

func TestTheRunbookOnEncryptionKeysLosesNoSecret(t *testing.T) {
	mostlyComputes(t)
	const count = 1500
	// Two real API servers run with the files of master01 and master03.
	s := newServers(t).fresh(t)
	own := []string{s.secret, s.secret, fixture.NewSecret()}
	s.encrypt(odd, fixture.AESCBC("key1", own[odd]))
	first := lab.StartCluster(t, lab.ClusterOptions{Args: []string{"--encryption-provider-config=" + s.nodes[0].path(encryptionFile)}})
	second := lab.StartCluster(t, lab.ClusterOptions{Joins: first, Args: []string{"--encryption-provider-config=" + s.nodes[odd].path(encryptionFile)}})
	both, want := []*lab.Cluster{first, second}, map[string]string{}
	for i := range count {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("s", i)}, StringData: map[string]string{"value": rand.Text()}}
		fixture.Must(both[i%2].Core.Secrets([]string{"default", "kube-system", "kube-public"}[i%3]).Create(t.Context(), secret, metav1.CreateOptions{}))
		want[secret.Name] = secret.StringData["value"]
	}
	s.publish(odd, 0, 1)
	scan(t, s.cluster).Expect(t, 1, "server-keys-differ", "Do not copy", "docs/runbooks.md#encryption-keys-that-differ")

	// Each has a CA of its own.
	first.Kubectl(t, "config", "set-cluster", "lab", "--embed-certs", "--certificate-authority", tempFile(t, "ca.crt", slices.Concat(first.CA, second.CA))).Must(t)
	environment := fmt.Sprintf("export ETCDCTL_ENDPOINTS=%s SERVERS='https://%s https://%s' TMPDIR=%s\n", first.EtcdURL(), first.Address, second.Address, t.TempDir())
	var printed []string
	var output string
	for _, block := range runbook(t, "Encryption keys that differ") {
		if block[0] == "sh" {
			last := paste(t, first, t.TempDir(), environment+block[1])
			printed, output = append(printed, strings.TrimSpace(last.Stdout)), output+last.Output[:min(len(last.Output), 1000)]
			continue
		}
		for i := range s.nodes {
			s.encrypt(i, "{aescbc: {"+strings.NewReplacer("OWN_SECRET", strconv.Quote(own[i]), "NEW_SECRET", strconv.Quote(printed[0])).Replace(strings.TrimSpace(block[1]))+"}}")
		}
		for _, server := range both {
			server.StopAPIServer()
			server.MayBeUnready = true
			server.StartAPIServer(t)
		}
	}
	if len(printed) != 3 || printed[2] != "0" {
		t.Fatalf("old values are left:\n%s", output)
	}

	for _, server := range both {
		got := map[string]string{}
		for _, secret := range fixture.Must(server.Core.Secrets("").List(t.Context(), metav1.ListOptions{})).Items {
			got[secret.Name] = string(secret.Data["value"])
		}
		if !maps.Equal(got, want) {
			t.Errorf("%d Secrets can be read, and not all %d have their values", len(got), count)
		}
	}
	s.requireAgreement(0, 1, 2)
}

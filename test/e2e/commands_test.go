package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

func TestAPrintedCommandChangesOnlyTheClusterThatWasRead(t *testing.T) {
	mostlyComputes(t)
	read, other := healthyCluster(t), healthyCluster(t)
	for _, cluster := range []*lab.Cluster{read, other} {
		lab.Check(t, cluster.Write("kubeadm", fixture.KubeadmConfig(badConfig)))
		lab.Check(t, cluster.Write("k3s-supervisor@master01", fixture.Serving(fixture.NewCA("ca"), fixture.Leaf{Names: fixture.Names("unused")})))
	}
	stored := func(cluster *lab.Cluster) string {
		return cluster.Kubectl(t, "get", "configmap/kubeadm-config", "secret/k3s-serving", "--output=jsonpath={.items[*].metadata.resourceVersion}").Must(t).Stdout
	}
	dir, untouched := t.TempDir(), stored(other)
	lab.Check(t, os.Symlink(lab.Certlatch(t), dir+"/certlatch"))
	// The shell is set to the other cluster, whose context has the same name.
	pasteElsewhere := func(command string) lab.Result { return paste(t, other, dir, `PATH="$PWD:$PATH"; `+command) }
	changes := func(command string) lab.Result {
		t.Helper()
		before, result := stored(read), pasteElsewhere(command).Must(t)
		if stored(read) == before || stored(other) != untouched {
			t.Fatalf("this changed the wrong cluster, or none: %s", command)
		}
		return result
	}
	lineAfter := func(result lab.Result, opening string) string {
		line, _, _ := strings.Cut(paragraphAfter(t, result, opening), "\n")
		return line
	}

	scanned := scan(t, read, "--names", "--observe=0")
	prune, repair := paragraphAfter(t, scanned, "To prune them:"), lineAfter(scanned, "Repair:")
	changes(prune)
	pasteElsewhere(prune).Expect(t, 1, "modified")
	changes(paragraphAfter(t, changes(repair), "To undo it:"))

	undo := paragraphAfter(t, changes(lineAfter(fix(t, read, dir), "To write this:")), "To undo it:")
	read.Kubectl(t, "label", "configmap", "kubeadm-config", "changed=since").Must(t)
	pasteElsewhere(undo).Expect(t, 1, "modified")

	lab.Check(t, read.Write("kubeadm", fixture.KubeadmConfig(badConfig)))
	twoFiles := read.Command(lab.Certlatch(t), "scan", "--observe=0")
	twoFiles.Env = append(twoFiles.Env, "KUBECONFIG="+tempFile(t, "empty", nil)+":"+read.Kubeconfig)
	changes(lineAfter(twoFiles.Run(t), "Override:"))
}

// withEntry returns a copy of a cluster's kubeconfig in which its entry was edited.
func withEntry(t *testing.T, cluster *lab.Cluster, edit func(*clientcmdapi.Cluster)) string {
	config := fixture.Must(clientcmd.LoadFromFile(cluster.Kubeconfig))
	edit(config.Clusters["lab"])
	return tempFile(t, "kubeconfig", fixture.Must(clientcmd.Write(*config)))
}

func TestAKubeconfigThatDoesNotLeadStraightToTheCluster(t *testing.T) {
	mostlyComputes(t)
	u := newUpgradable(t)
	withPassword := withEntry(t, u.Cluster, func(entry *clientcmdapi.Cluster) { entry.ProxyURL = "ops:hunter2@127.0.0.1:1" })
	withOtherName := withEntry(t, u.Cluster, func(entry *clientcmdapi.Cluster) { entry.TLSServerName = "lb.example.com" })
	for _, name := range []string{"scan", "preflight"} {
		u.command(t, name, "--kubeconfig", withPassword).Run(t).Expect(t, 2, "proxy-url").Without(t, "hunter2")
	}
	u.command(t, "scan", "--kubeconfig", withOtherName).Run(t).Expect(t, 2, "--tls-san", "certSANs")

	tunnel := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		client, _, err := http.NewResponseController(w).Hijack()
		lab.Check(t, err)
		defer client.Close()
		server := fixture.Must(net.Dial("tcp", u.Address))
		defer server.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}))
	defer tunnel.Close()
	proxied := withEntry(t, u.Cluster, func(entry *clientcmdapi.Cluster) { entry.ProxyURL = tunnel.URL })
	scan(t, u.Cluster, "--kubeconfig", proxied).Expect(t, 0, "master01, master02 and master03: the kubeconfig reaches the cluster through a proxy")
}

func TestAnEncryptionKeyThatOnlyTheRunningServerHas(t *testing.T) {
	mostlyComputes(t)
	u := newUpgradable(t)
	own, longAgo := &node{root: u.root}, time.Now().Add(-time.Hour)
	own.replaceIn(t, apiServerManifest, "    - kube-apiserver\n", "    - kube-apiserver\n    - --encryption-provider-config="+encryptionFile+"\n")
	u.Kubectl(t, "patch", "pod", "kube-apiserver-master02", "--subresource=status", "--patch", fmt.Sprintf(
		`{"status":{"containerStatuses":[{"name":"kube-apiserver","state":{"running":{"startedAt":%q}}}]}}`, longAgo.UTC().Format(time.RFC3339))).Must(t)
	encryptWith := func(name string, modified time.Time) {
		own.write(t, encryptionFile, fixture.EncryptionFile(fixture.AESCBC(name, fixture.NewSecret())))
		lab.Check(t, os.Chtimes(own.path(encryptionFile), modified, modified))
	}
	preflight := func(kubeconfig string, more ...string) lab.Result {
		return certlatch(t, append([]string{"preflight", "--offline", "--node=master02", "--root", u.root, "--kubeconfig", kubeconfig}, more...)...)
	}
	report := func() string {
		return fixture.Must(u.Core.Nodes().Get(t.Context(), "master02", metav1.GetOptions{})).Annotations["certlatch.io/node-report"]
	}

	encryptWith("unknown", time.Now())
	preflight(u.Kubeconfig, "--publish").Expect(t, 0, "restart-pending", "may lose a key", "Do not restart")
	scan(t, u.Cluster).Expect(t, 0, "may lose a key")

	u.Kubectl(t, "annotate", "node", "master02", "certlatch.io/node-report-").Must(t)
	encryptWith("first", longAgo.Add(-time.Hour))
	preflight(u.Kubeconfig, "--publish").Expect(t, 0).Without(t, "restart-pending")
	// The new file keeps an old date, as a copy may.
	encryptWith("second", longAgo.Add(-time.Hour))
	preflight(u.Kubeconfig).Expect(t, 1, "restart-pending", "no longer has")

	before := report()
	preflight(newFailingProxy(t, u.Cluster).kubeconfig(t, "GET /api/v1/nodes/master02", "error"), "--publish").Expect(t, 2, "none was published")
	if report() != before {
		t.Error("the report was replaced, although the last one could not be read")
	}
	preflight(u.Kubeconfig, "--publish").Expect(t, 1, "Published")
	scan(t, u.Cluster).Expect(t, 1, "restart-pending", "no longer has")
}

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

func TestFleet(t *testing.T) {
	mostlyComputes(t)
	healthy, broken := healthyCluster(t), healthyCluster(t)
	lab.Check(t, broken.Write("kubeadm", fixture.KubeadmConfig(badConfig)))

	config := clientcmdapi.NewConfig()
	add := func(name string, cluster *lab.Cluster) {
		own := fixture.Must(clientcmd.LoadFromFile(cluster.Kubeconfig))
		config.Clusters[name], config.AuthInfos[name] = own.Clusters["lab"], own.AuthInfos["lab"]
		config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	for n := range 28 {
		add(fmt.Sprintf("healthy%02d", n), healthy)
	}
	add("it's broken", broken)
	add("dead", healthy)
	config.Clusters["dead"].Server = "https://" + lab.NewAddress(t)
	kubeconfig := tempFile(t, "kubeconfig", fixture.Must(clientcmd.Write(*config)))
	scan := func(args ...string) lab.Result {
		return certlatch(t, append([]string{"scan", "--kubeconfig", kubeconfig}, args...)...)
	}

	started := time.Now()
	scan("--context=healthy00").Must(t)
	one := time.Since(started)
	all := scan("--all-contexts").Expect(t, 2, "1 of 30 clusters could not be read", "== dead\n\ncannot read the cluster", "unreadable", "healthy27").Without(t, "Scanned")
	t.Logf("MEASURED 30 contexts take %.2f times as long as one", float64(time.Since(started)-one)/float64(one))

	_, section, _ := strings.Cut(all.Stdout, "== it's broken")
	_, keep, _ := strings.Cut(section, "Override: ")
	keep, _, _ = strings.Cut(keep, "\n")
	two := []string{"--context=healthy00", "--context=it's broken", "--observe=0"}
	scan(two...).Expect(t, 1, "etcd-cert-node-specific")

	var report struct {
		Verdict  string
		Clusters []struct {
			Context, Verdict, Error string
			Findings                []finding
		}
	}
	lab.Check(t, json.Unmarshal([]byte(scan(append(two, "--context=dead", "--output=json")...).Expect(t, 2).Stdout), &report))
	if c := report.Clusters; report.Verdict != "deny" || len(c) != 3 || c[0].Error == "" || c[1].Verdict != "allow" || len(c[2].Findings) != 2 {
		t.Errorf("got %+v", report)
	}

	// The printed command reaches the right cluster, whatever the current context is.
	paste(t, healthy, t.TempDir(), keep).Must(t)
	scan(two...).Expect(t, 0, "Allowed by the override")

	t.Run("a credential plugin that hangs", func(t *testing.T) {
		pidFile := tempFile(t, "pid", nil)
		add("stuck", healthy)
		config.AuthInfos["stuck"] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
			Command: "sh", Args: []string{"-c", `sleep 120 >/dev/null 2>&1 & echo $$ $! > "$0"; wait`, pidFile},
		}}
		withStuck := tempFile(t, "kubeconfig", fixture.Must(clientcmd.Write(*config)))
		// A wrapper starts a tunnel, and leaves it to certlatch as a child.
		tunnelFile := tempFile(t, "tunnel", nil)
		lab.Command{Path: "sh", Args: []string{
			"-c", `sleep 120 >/dev/null 2>&1 & echo $! >"$0"; exec "$@"`, tunnelFile,
			lab.Certlatch(t), "scan", "--kubeconfig", withStuck, "--context=stuck", "--context=healthy00", "--timeout=5s", "--observe=0",
		}}.Run(t).Expect(t, 2, "1 of 2 clusters could not be read", "credential plugin", "healthy00")
		tunnel := strings.TrimSpace(string(lab.ReadFile(t, tunnelFile)))
		if command, _ := os.ReadFile("/proc/" + tunnel + "/cmdline"); len(command) == 0 {
			t.Error("it ended the wrapper's tunnel")
		} else {
			lab.Check(t, syscall.Kill(fixture.Must(strconv.Atoi(tunnel)), syscall.SIGKILL))
		}
		pids := strings.Fields(string(lab.ReadFile(t, pidFile)))
		plugin, browser := pids[0], pids[1]
		lab.Eventually(t, lab.Patience, func() error {
			// A process that has ended has no command line, even before it is reaped.
			if command, _ := os.ReadFile("/proc/" + plugin + "/cmdline"); len(command) > 0 {
				return fmt.Errorf("%q is left behind", command)
			}
			return nil
		})
		if command, _ := os.ReadFile("/proc/" + browser + "/cmdline"); len(command) == 0 {
			t.Error("it ended what the plugin had started, which may be a browser")
		} else {
			lab.Check(t, syscall.Kill(fixture.Must(strconv.Atoi(browser)), syscall.SIGKILL))
		}
	})

	onTerminal := fmt.Sprintf("%s scan --kubeconfig %s --all-contexts --observe=0", lab.Certlatch(t), kubeconfig)
	lab.Command{Path: installed(t, "script", "bsdutils"), Args: []string{"--quiet", "--return", "--command", onTerminal, "/dev/null"}, Env: []string{"TERM=xterm"}}.
		Run(t).Expect(t, 2, "Scanned 29 of 30 clusters")
}

// Package e2e tests certlatch against the real programs. Run it with make test-e2e.
package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

var (
	goodConfig = fixture.Kubespray("master01")
	badConfig  = fixture.Kubespray("master03")
)

// healthyCluster has master01 to master03, dedicated etcd, and both guarded objects.
func healthyCluster(t *testing.T) *lab.Cluster {
	t.Helper()
	return makeHealthy(t, clusters.Borrow(t))
}

// ownHealthyCluster is for a test that must not share its API server, or needs another version.
func ownHealthyCluster(t *testing.T, version string) *lab.Cluster {
	t.Helper()
	return makeHealthy(t, lab.StartCluster(t, lab.ClusterOptions{Version: version}))
}

func makeHealthy(t *testing.T, cluster *lab.Cluster) *lab.Cluster {
	t.Helper()
	cluster.Found(t)
	lab.Check(t, cluster.Write("kubeadm", fixture.KubeadmConfig(configFor(cluster.Version, "master01"))))
	lab.Check(t, cluster.Write("k3s-supervisor@master01", fixture.Serving(fixture.NewCA("k3s-server-ca"), fixture.Leaf{Names: fixture.Names()})))
	return cluster
}

func configFor(version, node string) string {
	return strings.Replace(fixture.Kubespray(node), "v1.34.3", "v"+version+".3", 1)
}

func patchConfig(t *testing.T, cluster *lab.Cluster, text string, args ...string) lab.Result {
	t.Helper()
	patch := fixture.JSON(map[string]any{"data": map[string]string{"ClusterConfiguration": text}})
	return cluster.Kubectl(t, append([]string{"patch", "configmap", "kubeadm-config", "--patch", string(patch)}, args...)...)
}

func certlatch(t *testing.T, args ...string) lab.Result {
	t.Helper()
	return lab.Command{Path: lab.Certlatch(t), Args: args}.Run(t)
}

func tempFile(t *testing.T, name string, data []byte) string {
	t.Helper()
	return lab.WriteFile(t, filepath.Join(t.TempDir(), name), data)
}

type finding struct{ Rule, Action, Object, Field, Message string }

func findingsIn(t *testing.T, result lab.Result) []finding {
	t.Helper()
	var report struct{ Findings []finding }
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		t.Fatalf("%v:\n%s", err, result.Output)
	}
	return report.Findings
}

var overridePattern = regexp.MustCompile(`certlatch\.io/allow=[a-z-]+\.[0-9a-f]{8}`)

func overrideIn(t *testing.T, result lab.Result) string {
	t.Helper()
	override := overridePattern.FindString(result.Output)
	if override == "" {
		t.Fatalf("no override in:\n%s", result.Output)
	}
	return override
}

// cannotRun skips a test that needs what only root can give, but never in CI.
func cannotRun(t *testing.T, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI may skip no test, but this one %s", why)
	}
	t.Skipf("%s; make test as root on Debian or Ubuntu runs it", why)
}

func needRoot(t *testing.T, why string) {
	t.Helper()
	if os.Geteuid() != 0 {
		cannotRun(t, "needs root, for "+why)
	}
}

// installed returns a program that hack/packages.sh provides.
func installed(t *testing.T, program, debianPackage string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		cannotRun(t, "needs the package "+debianPackage)
	}
	return path
}

// eventually repeats a command until it has the exit code, for changes that the API server takes up with a delay.
func eventually(t *testing.T, code int, run func() lab.Result) lab.Result {
	t.Helper()
	var result lab.Result
	lab.Eventually(t, lab.Patience, func() error {
		result = run()
		if result.Code != code {
			return fmt.Errorf("exit code %d, want %d:\n%s", result.Code, code, result.Output)
		}
		return nil
	})
	return result
}

func awaitMetric(t *testing.T, release *lab.Release, want float64, name string, labels ...string) {
	t.Helper()
	lab.Eventually(t, lab.Patience, func() error {
		if got, found := release.FindMetric(t, name, labels...); !found || got != want {
			return fmt.Errorf("%s%v is %v (found: %t), want %v", name, labels, got, found, want)
		}
		return nil
	})
}

func atLeast(t *testing.T, release *lab.Release, want float64, name string, labels ...string) func() error {
	return func() error {
		if got, _ := release.FindMetric(t, name, labels...); got < want {
			return fmt.Errorf("%s%v is %v, want at least %v", name, labels, got, want)
		}
		return nil
	}
}

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

const (
	unrelatedManifests = 10_000
	unrelatedJSONBytes = 25_000_000
	// Ten times as many still fit into the 128 KiB of a configuration that certlatch reads.
	fewFindings = 600
)

// measureCheck must run first, because a child's peak memory starts from its parent's.
func measureCheck(t lab.T) {
	binary := lab.Certlatch(t)
	folder := writeRepository(t)
	costs := compare(t, invocation{0, []string{binary, "check", folder, "--cluster", lab.InProject("examples/cluster.yaml")}},
		invocation{0, []string{"grep", "-rlF", "ClusterConfiguration", folder}})
	ours, grep := costs[0], costs[1]
	fmt.Printf("check on %d unrelated manifests and %d MB of JSON: %.0f ms, which is %.1f times grep -rlF (%.0f ms). Peak memory: %.0f MiB.\n\n",
		unrelatedManifests, unrelatedJSONBytes/1_000_000, ours.millis, ours.millis/grep.millis, grep.millis, ours.peakMiB)

	fmt.Printf("| Invalid names in | Format | %d findings | %d findings | Times as long |\n|---|---|--:|--:|--:|\n", fewFindings, 10*fewFindings)
	for _, form := range []struct {
		name  string
		write func(names []string) []byte
	}{{"a kubeadm file", kubeadmFileWith}, {"a ConfigMap as JSON", configMapWith}, {"a Secret", secretWith}} {
		few := lab.WriteFile(t, filepath.Join(t.TempDir(), "few"), form.write(invalidNames(fewFindings)))
		many := lab.WriteFile(t, filepath.Join(t.TempDir(), "many"), form.write(invalidNames(10*fewFindings)))
		for _, format := range []string{"text", "json", "sarif", "github"} {
			costs := compare(t,
				invocation{1, []string{binary, "check", few, "-o", format}}, invocation{1, []string{binary, "check", many, "-o", format}})
			fmt.Printf("| %s | %s | %.0f ms | %.0f ms | %.1f |\n",
				form.name, format, costs[0].millis, costs[1].millis, costs[1].millis/costs[0].millis)
		}
	}
	fmt.Println()
}

// invocation is a command, and the exit code that shows that it did its work.
type invocation struct {
	code int
	args []string
}

type cost struct{ millis, peakMiB float64 }

// compare runs the commands in turns, and returns the median time and the highest peak of each.
func compare(t lab.T, invocations ...invocation) []cost {
	costs, times := make([]cost, len(invocations)), make([][]float64, len(invocations))
	for range rounds {
		for i, run := range invocations {
			command := exec.Command(run.args[0], run.args[1:]...)
			// Not the null device, which grep notices and takes a short cut for.
			command.Stdout = io.Discard
			start := time.Now()
			err := command.Run()
			if command.ProcessState.ExitCode() != run.code {
				t.Fatalf("%s: want exit code %d, got %v", command, run.code, err)
			}
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
			peakMiB := float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
			costs[i] = cost{quantile(times[i], 0.5), max(costs[i].peakMiB, peakMiB)}
		}
	}
	return costs
}

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: app%[1]d
  labels: {app.kubernetes.io/name: app%[1]d}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: app%[1]d}
  template:
    metadata:
      labels: {app.kubernetes.io/name: app%[1]d}
    spec:
      containers:
      - name: app
        image: registry.example.com/app%[1]d:1.0.0
`

// writeRepository returns a folder with one healthy configuration among much else.
func writeRepository(t lab.T) string {
	folder := t.TempDir()
	lab.WriteFile(t, filepath.Join(folder, "kubeadm.yaml"), []byte(fixture.Kubespray("master01")))
	for n := range unrelatedManifests {
		lab.WriteFile(t, filepath.Join(folder, fmt.Sprintf("apps/%d/%d.yaml", n/50, n)), fmt.Appendf(nil, deployment, n))
	}

	// It is written in pieces, so that this process stays small.
	file, err := os.Create(filepath.Join(folder, "dashboards.json"))
	lab.Check(t, err)
	defer file.Close()
	for size, n, before := 0, 0, "["; size < unrelatedJSONBytes; n, before = n+1, "," {
		written, err := fmt.Fprintf(file, `%s{"id":%d,"title":"Requests of cluster %[2]d","targets":[{"expr":"sum(rate(kube_requests_total[5m]))"}]}`, before, n)
		lab.Check(t, err)
		size += written
	}
	_, err = file.WriteString("]")
	lab.Check(t, err)
	return folder
}

func invalidNames(count int) []string {
	names := make([]string, count)
	for n := range names {
		names[n] = fmt.Sprintf("ftp://n%d", n)
	}
	return names
}

func kubeadmFileWith(names []string) []byte {
	return []byte("apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\napiServer:\n  certSANs:\n  - " + strings.Join(names, "\n  - "))
}

func configMapWith(names []string) []byte {
	return fixture.JSON(fixture.KubeadmConfig(string(kubeadmFileWith(names))))
}

func secretWith(names []string) []byte {
	secret := fixture.Serving(fixture.NewCA("ca"), fixture.Leaf{Names: fixture.Names()})
	for n, name := range names {
		secret.Annotations[fmt.Sprint("listener.cattle.io/cn-", n)] = name
	}
	return fixture.JSON(secret)
}

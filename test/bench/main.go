// Command bench measures certlatch beside an allow-all server and OPA. Run it with make bench.
// With BASELINE set to the path of another build, it also measures the reviews beside that one.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

const (
	updatesPerWorkload = 400
	rounds             = 7
	turn               = time.Second
	workers            = 5000
)

var objects = []string{"kubeadm-config", "k3s-serving"}

var onlyBaseline = flag.Bool("only-baseline", false, "measure nothing but the reviews beside BASELINE")

func main() {
	flag.Parse()
	lab.Main(func(t lab.T) {
		baseline := os.Getenv("BASELINE")
		if *onlyBaseline && baseline == "" {
			t.Fatalf("-only-baseline needs BASELINE, the path of another build")
		}
		if !*onlyBaseline {
			measureCheck(t)
			measurePreflight(t)
		}

		workloads := map[string][]fixture.Update{}
		for _, object := range objects {
			workloads[object] = fixture.Workload(object, updatesPerWorkload, 1)
		}
		cluster := lab.StartCluster(t, lab.ClusterOptions{})
		cluster.Found(t)
		if baseline != "" {
			compareWithBaseline(t, cluster, workloads, baseline)
		}
		if *onlyBaseline {
			return
		}
		release := cluster.Install(t, "--set=replicas=1")
		certlatch := func() target {
			pod := release.Pods()[0]
			return target{pod.Process, "certlatch", pod.WebhookAddress, "/validate", true}
		}
		ca := fixture.NewCA("bench")
		floor, opa, minimalOPA := startPeers(t, ca)

		fmt.Printf("%d cores. Requests a second: the median of %d interleaved turns of %s.\n\n", runtime.NumCPU(), rounds, turn)
		throughput(t, workloads, certlatch(), floor, opa, minimalOPA)
		few := certlatch().PeakMiB(t)
		fmt.Printf("\nPeak memory: certlatch %.1f MiB, floor %.1f MiB, OPA %.1f MiB.\n", few, floor.PeakMiB(t), opa.PeakMiB(t))

		writeLatency(t, cluster, floor, ca)

		for n := range workers {
			cluster.SetNode(t, fixture.WorkerNode(n))
		}
		release.Roll(t)
		for range rounds {
			for _, object := range objects {
				certlatch().load(t, workloads[object], 1, turn)
				certlatch().load(t, workloads[object], 8, turn)
			}
		}
		many := certlatch().PeakMiB(t)
		fmt.Printf("\nPeak memory with %d workers: %.1f MiB (%+.1f%%).\n\n", workers, many, 100*(many/few-1))
		measureScan(t, cluster)
	})
}

func startPeers(t lab.T, ca *fixture.Pair) (floor, opa, minimalOPA target) {
	pair, dir := ca.Issue(fixture.Leaf{Names: []string{floorHost}}), t.TempDir()
	cert, key := lab.WriteFile(t, filepath.Join(dir, "tls.crt"), pair.CertPEM), lab.WriteFile(t, filepath.Join(dir, "tls.key"), pair.KeyPEM)

	floor = target{name: "floor", address: lab.NewAddress(t), path: "/validate"}
	host, port := lab.Split(floor.address)
	floor.Process = lab.Command{Path: lab.Build(t, "test/bench/floor"), Args: []string{"--host", host, "--port", port, "--cert-dir", dir}}.Start(t)

	startOPA := func(policies ...string) target {
		server := target{name: "OPA", address: lab.NewAddress(t), path: "/", judges: true}
		server.Process = lab.Command{Path: lab.Program(t, "opa"), Dir: lab.InProject("test/bench"), Args: append([]string{
			"run", "--server", "--skip-version-check", "--log-level=error", "--addr=" + server.address,
			"--tls-cert-file=" + cert, "--tls-private-key-file=" + key,
		}, policies...)}.Start(t)
		return server
	}
	opa, minimalOPA = startOPA("policy.rego", "certificates.rego"), startOPA("policy.rego")

	for _, peer := range []target{floor, opa, minimalOPA} {
		peer.WaitUntil(t, func() error { return lab.Listens(peer.address) })
	}
	return floor, opa, minimalOPA
}

func throughput(t lab.T, workloads map[string][]fixture.Update, targets ...target) {
	fmt.Println("| Workload | Connections | certlatch | Floor | OPA | Minimal OPA | Of the floor | Times OPA | Times minimal OPA |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, object := range objects {
		for _, connections := range []int{1, 8} {
			rates := make([][]float64, len(targets))
			for range rounds {
				for i, server := range targets {
					rates[i] = append(rates[i], server.load(t, workloads[object], connections, turn))
				}
			}
			ours, floor, opa, minimal := quantile(rates[0], 0.5), quantile(rates[1], 0.5), quantile(rates[2], 0.5), quantile(rates[3], 0.5)
			fmt.Printf("| %s, %.1f KB | %d | %.0f | %.0f | %.0f | %.0f | %.0f%% | %.1f | %.1f |\n",
				object, float64(len(workloads[object][0].Body))/1000, connections, ours, floor, opa, minimal, 100*ours/floor, ours/opa, ours/minimal)
		}
	}
}

func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	return values[int(q*float64(len(values)))]
}

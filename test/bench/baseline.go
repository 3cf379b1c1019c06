package main

import (
	"fmt"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// The difference to measure is a few percent, and a machine's speed drifts by more within seconds. So turns are many and short.
const baselineRounds, baselineTurn = 81, turn / 5

// compareWithBaseline measures this build beside another. Both run outside the chart, and watch the same cluster.
func compareWithBaseline(t lab.T, cluster *lab.Cluster, workloads map[string][]fixture.Update, baseline string) {
	start := func(name, binary string) target {
		server := lab.Serve(t, binary, fixture.Leaf{}, "--kubeconfig="+cluster.Kubeconfig)
		server.AwaitReadiness(t, "ok")
		return target{server.Process, name, server.Address, "/validate", true}
	}
	ours, theirs := start("certlatch", lab.Certlatch(t)), start("the baseline", baseline)
	defer ours.Kill()
	defer theirs.Kill()

	fmt.Printf("Requests a second beside %s: the median of %d interleaved turns of %s.\n\n", baseline, baselineRounds, baselineTurn)
	fmt.Println("| Workload | Connections | certlatch | Baseline | Difference |\n|---|--:|--:|--:|--:|")
	for _, object := range objects {
		for _, connections := range []int{1, 8} {
			var ourRates, theirRates, ratios []float64
			for range baselineRounds {
				our := ours.load(t, workloads[object], connections, baselineTurn)
				their := theirs.load(t, workloads[object], connections, baselineTurn)
				ourRates, theirRates, ratios = append(ourRates, our), append(theirRates, their), append(ratios, our/their)
			}
			// Neighbouring turns share the machine's state, so their ratio is steadier than either rate.
			fmt.Printf("| %s | %d | %.0f | %.0f | %+.1f%% |\n", object, connections,
				quantile(ourRates, 0.5), quantile(theirRates, 0.5), 100*(quantile(ratios, 0.5)-1))
		}
	}
	fmt.Println()
}

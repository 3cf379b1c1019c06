package main

import (
	"fmt"
	"time"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// measureScan times the whole process beside kubectl, in a cluster that has its workers.
func measureScan(t lab.T, cluster *lab.Cluster) {
	const runs = 11
	median := func(commands ...lab.Command) (milliseconds []float64) {
		times := make([][]float64, len(commands))
		for range runs {
			for i, command := range commands {
				start := time.Now()
				command.Run(t).Must(t)
				times[i] = append(times[i], time.Since(start).Seconds()*1000)
			}
		}
		for _, sample := range times {
			milliseconds = append(milliseconds, quantile(sample, 0.5))
		}
		return milliseconds
	}
	// With these, --to next also sends its dry runs.
	cluster.KubectlWith(t, fixture.KubeadmsObjects(), "create", "--namespace=", "--validate=false", "--filename=-").Must(t)
	scan := cluster.Command(lab.Certlatch(t), "scan", "--observe=0")
	few := median(cluster.Command(lab.Program(t, "kubectl"), "get", "nodes"), scan, cluster.Command(lab.Certlatch(t), "scan", "--observe=0", "--to=next"))
	for n := 4; n <= 30; n++ {
		cluster.SetNode(t, fixture.ControlPlaneNode(fmt.Sprintf("master%02d", n), n, "v1.34.3"))
	}
	many := median(scan)[0]
	fmt.Printf("With %d workers, kubectl get nodes takes %.0f ms, scan --observe 0 %.0f ms (%.2f times), and with --to next %.0f ms (%.2f times).\n",
		workers, few[0], few[1], few[1]/few[0], few[2], few[2]/few[0])
	fmt.Printf("With ten times the servers, scan takes %.0f ms (%.2f times as long). Each is the median of %d runs.\n\n", many, many/few[1], runs)
}

// Command demo shows certlatch in front of a real API server. Run it with make demo.
package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

func main() {
	lab.Main(func(t lab.T) {
		heading("Starting etcd and kube-apiserver on loopback, with control-plane nodes master01 to master03")
		lab.Certlatch(t)
		cluster := lab.StartCluster(t, lab.ClusterOptions{})
		cluster.Found(t)
		lab.Check(t, cluster.Write("kubeadm", fixture.KubeadmConfig(fixture.Kubespray("master01"))))
		ca := fixture.NewCA("k3s-server-ca")
		lab.Check(t, cluster.Write("k3s-supervisor@master01", fixture.Serving(ca, fixture.Leaf{Names: fixture.Names()})))

		release := edits(t, cluster)
		fight(t, cluster, release, ca)
		heading("Done. Cleaning up")
	})
}

func edits(t lab.T, cluster *lab.Cluster) *lab.Release {
	edit := func(from, to string) lab.Result {
		fmt.Printf("$ kubectl -n kube-system edit configmap kubeadm-config    # node-%s to node-%s\n", from, to)
		return show(cluster.Edit(t, "node-"+from, "node-"+to))
	}
	dropName := func() lab.Result {
		return kubectl(t, cluster, "annotate", "secret", "k3s-serving", fixture.NameKey(fixture.TLSSAN)+"-")
	}

	heading("helm install certlatch charts/certlatch")
	release := cluster.Install(t)
	heading("An edit points etcd at a file that only master03 has")
	edit("master01", "master03").Expect(t, 1, "etcd-cert-node-specific")
	heading("A --tls-san name is removed from k3s-serving")
	dropName().Expect(t, 1, "serving-san-dropped")

	heading("The same edits after helm upgrade --set mode=audit")
	release.Upgrade(t, "--set=mode=audit")
	edit("master01", "master03").Expect(t, 0, "would deny")
	dropName().Expect(t, 0, "would deny")

	heading("Enforcing again: the repair passes")
	release.Upgrade(t)
	edit("master03", "master01").Must(t)
	return release
}

func fight(t lab.T, cluster *lab.Cluster, release *lab.Release, ca *fixture.Pair) {
	heading("Building two servers on the library that k3s writes the Secret with (a minute or two, the first time)")
	servers := []*lab.Server{
		{Name: "master01", Library: lab.Queued, CA: ca},
		{Name: "master02", Library: lab.Wildcard, CA: ca, SANs: []string{"*.apps.example.com"}},
	}
	for _, server := range servers {
		withProgress("dynamiclistener "+string(server.Library), func() { server.Library.Build(t) })
	}

	heading("With the webhook bypassed, an upgraded server adds a wildcard that the other cannot record")
	cluster.Kubectl(t, "delete", "node", "master03").Must(t)
	kubectl(t, cluster, "label", "namespace", "kube-system", "certlatch.io/bypass=true").Must(t)
	ledger := cluster.WatchSecret(t, "k3s-serving")
	for _, server := range servers {
		server.Start(t, cluster)
		time.Sleep(2 * time.Second)
	}
	before := watchWrites(ledger)

	heading("scan names the loop")
	fmt.Println("$ certlatch scan")
	show(cluster.Command(lab.Certlatch(t), "scan").Run(t)).Expect(t, 1, "serving-loop-running")

	heading("The webhook is switched on")
	kubectl(t, cluster, "label", "namespace", "kube-system", "certlatch.io/bypass-").Must(t)
	watchWrites(ledger)
	after := ledger.Over(time.Second)
	fmt.Printf("\nWrites a second: %d before, %d after. Denied: %.0f.\n\n", before, after,
		release.Metric(t, "certlatch_decisions_total", `decision="deny"`, `object="k3s-serving"`))
	kubectl(t, cluster, "get", "events", "--field-selector=reason=Denied,involvedObject.name=k3s-serving",
		"--output=custom-columns=MESSAGE:.message", "--no-headers").Must(t)
	if before == 0 || after != 0 {
		t.Fatalf("The fight did not go as it should.")
	}
}

// watchWrites prints a bar a second, and returns the mean.
func watchWrites(ledger *lab.Ledger) int {
	const seconds = 4
	total := 0
	for range seconds {
		writes := ledger.Over(time.Second)
		total += writes
		fmt.Printf("%4d certificates stored/s %s\n", writes, strings.Repeat("#", min((writes+1)/2, 70)))
	}
	return total / seconds
}

func withProgress(what string, work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	fmt.Print(what, " ")
	for {
		select {
		case <-done:
			fmt.Println(" built")
			return
		case <-time.After(2 * time.Second):
			fmt.Print(".")
		}
	}
}

func heading(text string) { fmt.Printf("\n== %s\n", text) }

func kubectl(t lab.T, cluster *lab.Cluster, args ...string) lab.Result {
	fmt.Println("$ kubectl -n kube-system", strings.Join(args, " "))
	return show(cluster.Kubectl(t, args...))
}

func show(result lab.Result) lab.Result {
	fmt.Print(result.Output)
	return result
}

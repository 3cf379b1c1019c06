package main

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net"
	"time"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

const (
	floorHost = "127.44.0.2"
	writes    = 2000
)

// writeLatency times real writes to three objects in turn: one with no webhook, one behind the floor, and the guarded one.
func writeLatency(t lab.T, cluster *lab.Cluster, floor target, ca *fixture.Pair) {
	registerFloor(t, cluster, floor, ca)
	fmt.Printf("\nMilliseconds for a write to a real API server: median (99th percentile) of %d, interleaved.\n\n", writes)
	fmt.Println("| Object | No webhook | Floor | certlatch | Floor adds | certlatch adds |\n|---|--:|--:|--:|--:|--:|")

	for _, guarded := range objects[:2] {
		names, times := []string{"plain", "floor", guarded}, make([][]float64, 3)
		for n := range writes {
			var object fixture.Object = fixture.KubeadmConfig(fmt.Sprintf("%sclusterName: c%d\n", fixture.Kubespray("master01"), n))
			if guarded == "k3s-serving" {
				object = fixture.Serving(ca, fixture.Leaf{Names: fixture.Names()})
			}
			// In random order, because each write's watch event costs the next one some time.
			for _, i := range rand.Perm(len(names)) {
				object.SetName(names[i])
				started := time.Now()
				lab.Check(t, cluster.Write("bench", object))
				times[i] = append(times[i], time.Since(started).Seconds()*1000)
			}
		}
		fmt.Printf("| %s |", guarded)
		for _, sample := range times {
			fmt.Printf(" %.2f (%.1f) |", quantile(sample, 0.5), quantile(sample, 0.99))
		}
		plain := quantile(times[0], 0.5)
		fmt.Printf(" %.2f | %.2f |\n", quantile(times[1], 0.5)-plain, quantile(times[2], 0.5)-plain)
	}
}

// registerFloor puts the floor behind the same kind of forwarder as certlatch's Service.
func registerFloor(t lab.T, cluster *lab.Cluster, floor target, ca *fixture.Pair) {
	listener, err := net.Listen("tcp", floorHost+":0")
	lab.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	go lab.Forward(listener, func() string { return floor.address })

	cluster.KubectlWith(t, fmt.Appendf(nil, `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: floor}
webhooks:
- name: floor.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig: {url: "https://%s/validate", caBundle: %s}
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps, secrets], operations: [UPDATE]}]
  matchConditions: [{name: floor, expression: "object.metadata.name == 'floor'"}]
`, listener.Addr(), base64.StdEncoding.EncodeToString(ca.CertPEM)), "create", "--filename=-").Must(t)
}

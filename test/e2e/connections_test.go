package e2e

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/certlatch/certlatch/test/lab"
)

func TestManyConnectionsStayWithinTheMemoryLimit(t *testing.T) {
	mostlyComputes(t)
	release, ca := installWithOwnCA(t, healthyCluster(t), "--set=replicas=1")
	pod := release.Pods()[0]
	dial := func(address string) net.Conn {
		conn, err := net.Dial("tcp", address)
		lab.Check(t, err)
		t.Cleanup(func() { conn.Close() })
		lab.Check(t, conn.SetDeadline(time.Now().Add(lab.Patience)))
		if address == pod.WebhookAddress {
			return tls.Client(conn, &tls.Config{RootCAs: ca.Pool(), ServerName: lab.ServiceName})
		}
		return conn
	}

	const opening = "GET /healthz HTTP/1.1\r\nHost: a\r\n"
	unfinished := []byte(opening + strings.Repeat("A: "+strings.Repeat("a", 1000)+"\r\n", 1000))
	var sending sync.WaitGroup
	for _, address := range []string{pod.WebhookAddress, pod.MetricsAddress, pod.HealthAddress} {
		// Writes fail where the pod has already closed the connection, as it should.
		for range 2000 {
			_, _ = io.WriteString(dial(address), opening+"\r\n")
		}
		for range 300 {
			conn := dial(address)
			sending.Go(func() { _, _ = conn.Write(unfinished) })
		}
	}

	requireAnswers := func() {
		health, _ := lab.Get(pod.HealthAddress + "/readyz")
		metrics, _ := lab.Get(pod.MetricsAddress + "/metrics")
		if (lab.Webhook{Address: pod.WebhookAddress, Client: lab.ClientFor(ca)}).Review(t, badEdit).Allowed || health != http.StatusOK || metrics != http.StatusOK {
			t.Errorf("the bad edit was allowed, or the probe got %d and the scrape %d", health, metrics)
		}
	}
	requireAnswers()
	sending.Wait()
	requireAnswers()

	// The deadline lies between the seconds that headers get and half a minute.
	slow := dial(pod.WebhookAddress)
	_, _ = io.WriteString(slow, opening)
	lab.Check(t, slow.SetDeadline(time.Now().Add(25*time.Second)))
	if _, err := io.ReadAll(slow); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("unfinished headers were not cut off")
	}

	peak, limit := pod.PeakMiB(t), release.Deployment(t).Spec.Template.Spec.Containers[0].Resources.Limits.Memory()
	t.Logf("MEASURED 6,900 connections: peak %.0f MiB", peak)
	if peak > float64(limit.Value()>>20) {
		t.Errorf("peak memory was %.0f MiB, over the chart's limit of %s", peak, limit)
	}
}

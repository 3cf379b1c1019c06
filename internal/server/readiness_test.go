package server

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/test/fixture"
)

func TestReadiness(t *testing.T) {
	dir, pair, now := t.TempDir(), fixture.NewCA("ca").Issue(fixture.Leaf{}), time.Now()
	if os.WriteFile(dir+"/tls.crt", pair.CertPEM, 0o600) != nil || os.WriteFile(dir+"/tls.key", pair.KeyPEM, 0o600) != nil {
		t.Fatal("cannot write the pair")
	}
	stop, stopNow := context.WithCancel(t.Context())
	synced := false
	r := &readiness{stop: stop, tls: fixture.Must(loadTLS(dir, "")), synced: func() bool { return synced }, waitForFactsUntil: now.Add(time.Minute)}
	expect := func(at time.Time, want string) {
		t.Helper()
		if got := fmt.Sprint(r.check(at)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}

	expect(now, "waiting for the cluster's facts")
	synced = true
	expect(now, "<nil>")
	// The last facts are better than no webhook.
	synced = false
	expect(now, "<nil>")
	expect(now.Add(400*fixture.Day), "expired")
	expect(now.Add(-600*fixture.Day), "not valid before")
	stopNow()
	expect(now, "stopping")
}

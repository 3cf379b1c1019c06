package e2e

import (
	"flag"
	"log"
	"runtime/debug"
	"testing"

	"github.com/certlatch/certlatch/test/lab"
)

var clusters lab.Pool

// TestMain compiles the programs before a full run, so that no test holds an API server while it waits for the compiler.
func TestMain(m *testing.M) {
	flag.Parse()
	if flag.Lookup("test.run").Value.String() == "" {
		for _, dir := range []string{"cmd/webhook", "test/demo", lab.Old.Dir(), lab.Queued.Dir(), lab.Wildcard.Dir()} {
			if _, err := lab.Compile(dir); err != nil {
				log.Fatal(err)
			}
		}
	}
	lab.Frugal = true
	debug.SetGCPercent(400)
	defer clusters.Close()
	m.Run()
}

// Tests that wait for a loop or a timeout run beside those that keep the processor busy. With one limit for both
// kinds, the waiting ones would all come last, because most are subtests.
var computing, waiting = make(chan struct{}, 4), make(chan struct{}, 5)

func mostlyComputes(t *testing.T) { runInParallel(t, computing) }
func mostlyWaits(t *testing.T)    { runInParallel(t, waiting) }

// runInParallel is for a test that has no parallel subtests.
func runInParallel(t *testing.T, places chan struct{}) {
	t.Parallel()
	places <- struct{}{}
	t.Cleanup(func() { <-places })
}

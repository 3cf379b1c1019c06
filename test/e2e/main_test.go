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

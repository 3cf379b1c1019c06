package e2e

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

func TestDemo(t *testing.T) {
	mostlyComputes(t)
	// The demo builds these too, and must not replace them under the other tests.
	lab.Certlatch(t)
	lab.Queued.Build(t)
	lab.Wildcard.Build(t)
	demo := lab.Build(t, "test/demo")

	scratch := func(t *testing.T) []string {
		dir := fixture.Must(os.MkdirTemp("", "demo"))
		t.Cleanup(func() { lab.Check(t, os.Remove(dir)) }) // fails if the demo left something
		return []string{"TMPDIR=" + dir}
	}

	// kubectl edit opens the terminal if there is one, which stops a process in the background.
	t.Run("on a terminal", func(t *testing.T) {
		lab.Command{Path: installed(t, "script", "bsdutils"), Args: []string{"--quiet", "--return", "--command", demo, "/dev/null"}, Env: scratch(t)}.
			Run(t).Expect(t, 0, "was not valid", "would deny", "A loop is running (version mismatch)", "0 after", "serving-cert-churn")
	})

	t.Run("interrupted", func(t *testing.T) {
		running := lab.Command{Path: demo, Env: scratch(t)}.Start(t)
		running.WaitUntil(t, func() error {
			if !strings.Contains(running.Output(), "kubectl") {
				return errors.New("it has not reached the first edit")
			}
			return nil
		})
		running.Signal(syscall.SIGINT)
		running.Wait(t, lab.Patience).Expect(t, 130, "Interrupted")
	})
}

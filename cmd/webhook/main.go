// Command certlatch guards kubeadm-config and the k3s and RKE2 serving Secrets.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/internal/text"
)

const (
	exitFindings  = 1
	exitCannotRun = 2
)

// errFindings ends a command that has printed its findings.
var errFindings = errors.New("findings")

func main() {
	// client-go logs each retry. The commands report its failures themselves, once.
	klog.SetLogger(logr.Discard())
	os.Exit(run(os.Args, os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "certlatch",
		Short:         "Guard kubeadm-config and the k3s and RKE2 serving Secrets",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if strings.HasPrefix(filepath.Base(args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl certlatch"}
	}
	root.AddCommand(serveCommand(), checkCommand(), scanCommand(), preflightCommand(), fixCommand(), rulesCommand(), versionCommand())
	root.SetArgs(args[1:])
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	defer cluster.EndHangingPlugins()

	switch err := root.ExecuteContext(context.Background()); {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return exitFindings
	default:
		printError(stderr, err)
		return exitCannotRun
	}
}

// printError gives each of several joined errors a line of its own.
func printError(stderr io.Writer, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			printError(stderr, one)
		}
		return
	}
	_, _ = fmt.Fprintln(stderr, "certlatch:", text.Line(strings.Join(strings.Fields(err.Error()), " ")))
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/scan"
	"github.com/certlatch/certlatch/internal/source/cluster"
)

type scanFlags struct {
	*judging
	*clusterFlags
	contexts                  []string
	allContexts, names, probe bool
	observe                   time.Duration
	to                        target
}

func scanCommand() *cobra.Command {
	var o scanFlags
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Say what is wrong in a live cluster, or in several",
		Long: `Judge kubeadm-config, k3s-serving and rke2-serving, the servers and what they run, and watch the Secret for a loop.
It needs nothing installed, and uses the installed policy if there is one. It stores nothing: --probe and --to send only dry runs.` + exitStatusHelp + upgradeHelp,
		Example: `  # Before a join, or while the servers' logs scroll
  certlatch scan

  # Is anything known to block the next upgrade?
  certlatch scan --to next

  # Is the webhook really answering?
  certlatch scan --probe

  # Every cluster in the kubeconfig, for a script
  certlatch scan --all-contexts -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.judging, o.clusterFlags = judgingFlags(cmd), addClusterFlags(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&o.contexts, "context", nil, "kubeconfig context; repeatable")
	flags.BoolVar(&o.allContexts, "all-contexts", false, "scan every context in the kubeconfig")
	flags.DurationVar(&o.observe, "observe", scan.DefaultObserve, "how long to watch a serving Secret for a loop; 0 skips that")
	flags.BoolVar(&o.names, "names", false, "list the serving Secret's names, and how to prune those that nothing needs")
	flags.BoolVar(&o.probe, "probe", false, "send a faulty dry-run write, which the webhook must object to")
	o.to.addFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("context", "all-contexts")
	return cmd
}

func (o *scanFlags) run(cmd *cobra.Command) error {
	if o.observe < 0 {
		return errors.New("--observe cannot be negative")
	}
	options, err := o.scanOptions(cmd, o.policyFile)
	if err != nil {
		return err
	}
	options.Observe, options.Names, options.Probe, options.To = o.observe, o.names, o.probe, string(o.to)
	scanOne := func(context string) (*output.Outcome, error) {
		client, err := o.connect(context)
		if err != nil {
			return nil, err
		}
		scanned, err := scan.Run(cmd.Context(), client, options)
		if err != nil {
			return nil, err
		}
		return new(scanned.Outcome(o.destination(context, o.policyFile))), scanned.Incomplete
	}
	if o.allContexts || len(o.contexts) > 1 {
		return o.runFleet(cmd, scanOne)
	}

	var context string
	if len(o.contexts) == 1 {
		context = o.contexts[0]
	}
	found, err := scanOne(context)
	if found == nil {
		return err
	}
	return cmp.Or(err, o.finish(cmd, *found))
}

func (o *scanFlags) runFleet(cmd *cobra.Command, scanOne func(string) (*output.Outcome, error)) (err error) {
	contexts := slices.Compact(slices.Sorted(slices.Values(o.contexts)))
	if o.allContexts {
		contexts, err = cluster.Contexts(o.kubeconfig)
		if err != nil {
			return err
		}
	}
	progress := func(done int) {
		const clearLine = "\r\x1b[K"
		switch stderr := cmd.ErrOrStderr(); {
		case !output.IsTerminal(stderr):
		case done < len(contexts):
			fmt.Fprintf(stderr, clearLine+"Scanned %d of %d clusters", done, len(contexts))
		default:
			fmt.Fprint(stderr, clearLine)
		}
	}
	progress(0)
	fleet := scan.Fleet(contexts, scanOne, progress)

	write := output.FleetText
	if o.format.value == "json" {
		write = output.FleetJSON
	}
	if err := errors.Join(write(cmd.OutOrStdout(), fleet), fleet.Failure()); err != nil {
		return err
	}
	return o.failure(fleet.Action())
}

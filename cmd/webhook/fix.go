package main

import (
	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/change"
	"github.com/certlatch/certlatch/internal/scan"
	"github.com/certlatch/certlatch/pkg/rules"
)

type fixOptions struct {
	*clusterFlags
	context, policyFile, undoDir string
	apply                        bool
}

func fixCommand() *cobra.Command {
	var o fixOptions
	cmd := &cobra.Command{
		Use:   "fix",
		Short: "Repair the stored etcd pair, and invalid names on the serving Secret",
		Long: `Print, as a diff, the repairs that the stored findings have. With --apply, save an undo file, write them,
and scan again. Without it nothing is changed.

Exit status: 0 if nothing is left that is denied, 1 if something is, 2 if it could not run.`,
		Example: `  certlatch fix
  certlatch fix --apply`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.clusterFlags = addClusterFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.context, "context", "", "kubeconfig context")
	flags.StringVar(&o.policyFile, "policy", "", "policy `file` (default the installed policy)")
	flags.BoolVar(&o.apply, "apply", false, "write the repairs")
	flags.StringVar(&o.undoDir, "undo-dir", ".", "`directory` for the undo files")
	return cmd
}

func (o *fixOptions) run(cmd *cobra.Command) error {
	options, err := o.scanOptions(cmd, o.policyFile)
	if err != nil {
		return err
	}
	client, err := o.connect(o.context)
	if err != nil {
		return err
	}
	options.Observe = scan.DefaultObserve
	left, err := change.Fix{
		Scan:  func() (*scan.Scan, error) { return scan.Run(cmd.Context(), client, options) },
		Store: client, Out: cmd.OutOrStdout(), Apply: o.apply, UndoDir: o.undoDir, Timeout: o.timeout, Destination: o.destination(o.context, o.policyFile),
	}.Run(cmd.Context())
	if left == rules.Deny && err == nil {
		return errFindings
	}
	return err
}

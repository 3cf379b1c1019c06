package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/fix"
	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/scan"
	"github.com/certlatch/certlatch/internal/source/cluster"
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
	scanned, err := scan.Run(cmd.Context(), client, options)
	if err != nil {
		return err
	}
	changes, err := fix.Changes(scanned)
	if err != nil {
		return err
	}

	out := cmd.OutOrStdout()
	for _, change := range changes {
		fmt.Fprintln(out, change.Diff())
	}
	switch {
	case len(changes) == 0 && len(scanned.Results) == 0:
		fmt.Fprintln(out, "Nothing to repair.")
		return nil
	case len(changes) == 0:
		fmt.Fprint(out, "certlatch knows no edit that repairs these:\n\n")
		return o.show(out, scanned)
	case !o.apply:
		fmt.Fprintf(out, "Nothing was changed. To write this: certlatch fix --apply%s\n", o.target(o.context))
		return deniedIn(scanned)
	}

	for _, change := range changes {
		if err := o.write(cmd.Context(), out, client, change); err != nil {
			return err
		}
	}
	if scanned, err = scan.Run(cmd.Context(), client, options); err != nil {
		return err
	}
	return o.show(out, scanned)
}

func (o *fixOptions) write(ctx context.Context, out io.Writer, client *cluster.Client, change fix.Change) error {
	var file string
	undo := "There is no undo, because it would hold what looks like a key."
	if len(change.Undo) > 0 {
		var err error
		if file, err = change.SaveUndo(o.undoDir); err != nil {
			return fmt.Errorf("cannot save the undo file, so %s was left alone (--undo-dir names another place): %w", change.Object.Name, err)
		}
		undo = "To undo it:\n  " + change.UndoCommand(o.target(o.context), file)
	}

	ctx, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	if err := change.Apply(ctx, client); err != nil {
		// After a timeout the write may have been stored, and the file is then needed.
		if ctx.Err() == nil {
			_ = os.Remove(file)
		}
		return err
	}
	fmt.Fprintf(out, "Repaired %s. %s\n\n", change.Object.Name, undo)
	return nil
}

func (o *fixOptions) show(out io.Writer, scanned *scan.Scan) error {
	if err := output.Text(out, scanned.Report(o.target(o.context))); err != nil {
		return err
	}
	return deniedIn(scanned)
}

func deniedIn(scanned *scan.Scan) error {
	if scanned.Results.Action() == rules.Deny {
		return errFindings
	}
	return nil
}

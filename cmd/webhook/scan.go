package main

import (
	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/scan"
)

type scanFlags struct {
	*judging
	*clusterFlags
	context string
}

func scanCommand() *cobra.Command {
	var o scanFlags
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Judge what a live cluster stores",
		Long: `Judge kubeadm-config, k3s-serving and rke2-serving as a cluster stores them, honouring their overrides.
It only reads, and needs nothing installed in the cluster.` + exitStatusHelp,
		Example: `  # Before an upgrade
  certlatch scan

  # Another cluster, for a script
  certlatch scan --context staging -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.judging = judgingFlags(cmd)
	o.clusterFlags = addClusterFlags(cmd)
	cmd.Flags().StringVar(&o.context, "context", "", "kubeconfig context")
	return cmd
}

func (o *scanFlags) run(cmd *cobra.Command) error {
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
	return o.finish(cmd, scanned.Report(o.target(o.context)))
}

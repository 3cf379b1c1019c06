package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/scan"
	"github.com/certlatch/certlatch/internal/source/cluster"
)

type scanOptions struct {
	*judging
	kubeconfig, context string
	timeout             time.Duration
}

func scanCommand() *cobra.Command {
	var o scanOptions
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
	cmd.Flags().StringVar(&o.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default KUBECONFIG, then ~/.kube/config)")
	cmd.Flags().StringVar(&o.context, "context", "", "kubeconfig context")
	cmd.Flags().DurationVar(&o.timeout, "timeout", 15*time.Second, "limit for reading the cluster")
	return cmd
}

func (o *scanOptions) run(cmd *cobra.Command) error {
	policy, err := o.policy(cmd)
	if err != nil {
		return err
	}
	config, err := cluster.LoadConfig(o.kubeconfig, o.context)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), o.timeout)
	defer cancel()
	scanned, err := scan.Run(ctx, config, policy)
	if err != nil {
		return err
	}
	return o.finish(cmd, scanned)
}

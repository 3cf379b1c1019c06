package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/cluster"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/rules"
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
	survey, err := cluster.Take(ctx, config)
	switch {
	case err != nil:
		return err
	case len(survey.Objects) == 0 && len(survey.Forbidden) > 0:
		return fmt.Errorf("nothing to judge; could not read (forbidden): %s", strings.Join(survey.Forbidden, ", "))
	case len(survey.Objects) == 0:
		return errors.New("nothing to judge: kube-system has no kubeadm-config, k3s-serving or rke2-serving")
	}

	var verdict rules.Verdict
	for _, object := range survey.Objects {
		verdict = append(verdict, rules.Inspect(policy, object, survey.Facts, time.Now())...)
	}
	result := report.NewResult(verdict)
	result.Cluster = report.NewCluster(survey)
	return o.finish(cmd, result)
}

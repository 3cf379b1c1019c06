package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/scan"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/internal/text"
)

// clusterFlags are those that scan and fix share.
type clusterFlags struct {
	kubeconfig string
	timeout    time.Duration
}

func addClusterFlags(cmd *cobra.Command) *clusterFlags {
	c := &clusterFlags{}
	cmd.Flags().StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default KUBECONFIG, then ~/.kube/config)")
	cmd.Flags().DurationVar(&c.timeout, "timeout", 15*time.Second, "limit for reading a cluster")
	return c
}

func (c *clusterFlags) connect(contextName string) (*cluster.Client, error) {
	config, err := cluster.LoadConfig(c.kubeconfig, contextName)
	if err != nil {
		return nil, err
	}
	return cluster.NewClient(config)
}

// asFlags returns the flags that point a printed command at the same cluster, with a space in front.
func (c *clusterFlags) asFlags(contextName string) string {
	var flags string
	if c.kubeconfig != "" {
		flags += " --kubeconfig " + text.ShellWord(c.kubeconfig)
	}
	if contextName != "" {
		flags += " --context " + text.ShellWord(contextName)
	}
	return flags
}

func (c *clusterFlags) scanOptions(cmd *cobra.Command, policyFile string) (scan.Options, error) {
	options := scan.Options{Timeout: c.timeout}
	if policyFile == "" {
		return options, nil
	}
	policy, err := loadPolicy(cmd, policyFile)
	options.Policy = &policy
	return options, err
}

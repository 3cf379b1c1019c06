package main

import (
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/internal/scan"
	"github.com/certlatch/certlatch/internal/source/cluster"
)

// clusterFlags are those that scan and fix share.
type clusterFlags struct {
	kubeconfig string
	timeout    time.Duration
	askServers bool
}

const clusterTimeout = 15 * time.Second

func addClusterFlags(cmd *cobra.Command) *clusterFlags {
	c := &clusterFlags{}
	cmd.Flags().StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default KUBECONFIG, then ~/.kube/config)")
	cmd.Flags().DurationVar(&c.timeout, "timeout", clusterTimeout, "limit for each round of requests to a cluster")
	cmd.Flags().BoolVar(&c.askServers, "ask-servers", true, askServersHelp)
	return c
}

func (c *clusterFlags) connect(contextName string) (*cluster.Client, error) {
	config, err := cluster.LoadConfig(c.kubeconfig, contextName)
	if err != nil {
		return nil, err
	}
	return cluster.NewClient(config)
}

// destination points a printed command at the same cluster and policy.
func (c *clusterFlags) destination(contextName, policyFile string) shell.Destination {
	destination := cluster.Locate(c.kubeconfig, contextName)
	if policyFile != "" && policyFile != "-" {
		destination.Policy, _ = filepath.Abs(policyFile)
	}
	return destination
}

const askServersHelp = "connect to each API server at its own address, to see its certificate and its keys"

func (c *clusterFlags) scanOptions(cmd *cobra.Command, policyFile string) (scan.Options, error) {
	options := scan.Options{Timeout: c.timeout, SkipServers: !c.askServers}
	if policyFile == "" {
		return options, nil
	}
	policy, err := loadPolicy(cmd, policyFile)
	options.Policy = &policy
	return options, err
}

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/preflight"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/internal/source/node"
	"github.com/certlatch/certlatch/pkg/rules"
)

type preflightOptions struct {
	*judging
	node.Options
	root, kubeconfig, context, config string
}

func preflightCommand() *cobra.Command {
	var o preflightOptions
	cmd := &cobra.Command{
		Use:   "preflight",
		Short: "Check this control-plane node's etcd files and connections",
		Long: `Check what the API cannot show: whether this node has the etcd files that the stored configuration names,
whether etcd accepts them, and what the next upgrade would change. Run it as root on each control-plane node.
It only reads.` + exitStatusHelp,
		Example: `  # Before an upgrade
  sudo certlatch preflight

  # A mounted disk, with no API server and no etcd
  certlatch preflight --root /mnt/master02 --config stored.yaml --offline`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.judging = judgingFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.kubeconfig, "kubeconfig", "/etc/kubernetes/admin.conf", "kubeconfig `file` with which to get the stored configuration")
	flags.StringVar(&o.context, "context", "", "kubeconfig context")
	flags.StringVar(&o.config, "config", "", "take the stored configuration from this `file` instead")
	flags.StringVar(&o.root, "root", "/", "`directory` that stands for the node's /, for link targets too")
	flags.BoolVar(&o.Offline, "offline", false, "do not connect to etcd")
	flags.DurationVar(&o.Timeout, "timeout", 5*time.Second, "limit for the API server, and for all etcd endpoints together")
	cmd.MarkFlagsMutuallyExclusive("kubeconfig", "config")
	return cmd
}

func (o *preflightOptions) run(cmd *cobra.Command) error {
	policy, err := o.policy(cmd)
	if err != nil {
		return err
	}
	root, err := filepath.Abs(o.root)
	if info, statErr := os.Stat(root); err != nil || statErr != nil || !info.IsDir() {
		return fmt.Errorf("--root %s is not a directory", o.root)
	}
	o.Root = node.Root(root)

	stored, err := o.stored(cmd)
	if err != nil {
		return err
	}
	_, results, err := preflight.Check{Options: o.Options, Policy: policy}.Run(cmd.Context(), stored)
	if err != nil {
		return err
	}
	return o.finish(cmd, report.Of(results))
}

func (o *preflightOptions) stored(cmd *cobra.Command) (*corev1.ConfigMap, error) {
	if o.config != "" {
		contents, err := readFile(cmd, o.locate(cmd, "config", o.config), rules.KubeadmConfig,
			func(c *files.Contents) bool { return c.KubeadmConfig != nil })
		if err != nil {
			return nil, err
		}
		return contents.KubeadmConfig, nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), o.Timeout)
	defer cancel()
	config, err := o.Root.LoadKubeconfig(o.locate(cmd, "kubeconfig", o.kubeconfig), o.context)
	if err != nil {
		return nil, err
	}
	client, err := cluster.NewClient(config)
	if err != nil {
		return nil, err
	}
	stored, err := client.ConfigMaps("kube-system").Get(ctx, rules.KubeadmConfig, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot get %s from the API server at %s (--config takes it from a file): %w", rules.KubeadmConfig, config.Host, err)
	}
	return stored, nil
}

// locate puts a flag's file under the root. One that the user named may also lie outside it.
func (o *preflightOptions) locate(cmd *cobra.Command, flag, file string) string {
	if rooted, found := o.Root.Find(file); found || !cmd.Flags().Changed(flag) {
		return rooted
	}
	return file
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/preflight"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

type preflightOptions struct {
	*judging
	check                       preflight.Check
	kubeconfig, context, config string
	publish                     bool
	node                        string
	interval                    time.Duration

	client *cluster.Client
}

func preflightCommand() *cobra.Command {
	var o preflightOptions
	cmd := &cobra.Command{
		Use:   "preflight",
		Short: "Check this kubeadm node's files, static pods and connections to etcd",
		Long: `Check what the API cannot show: whether this node has the files that the stored configuration names,
whether etcd accepts them, and what the next upgrade would change. Run it as root on each control-plane node.
Without --publish it only reads.` + exitStatusHelp,
		Example: `  # Before an upgrade
  sudo certlatch preflight

  # Also tell the webhook, scan and fix which files this node has
  sudo certlatch preflight --publish

  # A mounted disk, with no API server and no etcd
  certlatch preflight --root /mnt/master02 --config stored.yaml --offline`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.judging = judgingFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.kubeconfig, "kubeconfig", "/etc/kubernetes/admin.conf", "kubeconfig `file`, such as admin.conf or kubelet.conf; empty for a pod's own account")
	flags.StringVar(&o.context, "context", "", "kubeconfig context")
	flags.StringVar(&o.config, "config", "", "take the stored configuration from this `file` instead")
	flags.StringVar(&o.check.Root.Dir, "root", "/", "`directory` that stands for the node's /, for link targets too")
	flags.StringSliceVar(&o.check.Root.Mounts, "mounts", nil, "the only `directories` of the node that are under --root; anything else is unknown")
	flags.BoolVar(&o.check.Offline, "offline", false, "do not connect to etcd")
	flags.DurationVar(&o.check.Timeout, "timeout", 5*time.Second, "limit for the API server, and for all etcd endpoints together")
	flags.BoolVar(&o.publish, "publish", false, "write this node's report to its Node")
	flags.StringVar(&o.node, "node", "", "`name` of this Node (default the kubelet's own, then the host name)")
	flags.DurationVar(&o.interval, "interval", 0, "with --publish, keep running and look this often")
	return cmd
}

func (o *preflightOptions) run(cmd *cobra.Command) error {
	if err := o.complete(cmd); err != nil {
		return err
	}
	if o.interval == 0 {
		return o.pass(cmd.Context(), cmd)
	}
	stop, release := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer release()
	return preflight.Repeat(stop, o.interval, func(ctx context.Context) error {
		if err := o.pass(ctx, cmd); !errors.Is(err, errFindings) {
			return err
		}
		return nil
	}, func(err error) { printError(cmd.ErrOrStderr(), err) })
}

func (o *preflightOptions) complete(cmd *cobra.Command) (err error) {
	switch {
	case o.interval != 0 && (!o.publish || o.interval < time.Second):
		return errors.New("--interval needs --publish, and at least 1s")
	case o.config != "" && cmd.Flags().Changed("kubeconfig") && !o.publish:
		return errors.New("--config and --kubeconfig go together only with --publish")
	}
	if o.check.Policy, err = o.policy(cmd); err != nil {
		return err
	}
	root := &o.check.Root
	if info, err := os.Stat(root.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("--root %s is not a directory", root.Dir)
	}
	for _, mount := range root.Mounts {
		if !path.IsAbs(mount) {
			return fmt.Errorf("--mounts: %s is not an absolute path", mount)
		}
	}
	if root.Dir, err = filepath.Abs(root.Dir); err != nil {
		return err
	}
	if o.publish && o.node == "" {
		o.node, err = root.NodeName()
	}
	o.check.Node, o.check.ListDirectories = o.node, o.publish
	return err
}

// pass checks the node once. In a run with an interval it prints only what it also publishes.
func (o *preflightOptions) pass(ctx context.Context, cmd *cobra.Command) error {
	stored, err := o.stored(ctx, cmd)
	if distribution := o.check.Root.Distribution(); err != nil && distribution != "" && o.config == "" {
		return fmt.Errorf("this looks like a node of %s, and preflight is for kubeadm; run certlatch scan instead (%w)", distribution, err)
	}
	if err != nil {
		return err
	}
	snapshot, results, err := o.check.Run(ctx, stored)
	if err != nil {
		return err
	}
	if !o.publish {
		return o.show(cmd, snapshot, results)
	}

	if err := o.connect(cmd); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, o.check.Timeout)
	defer cancel()
	wrote, err := preflight.Publisher{Nodes: o.client.Core.Nodes(), Name: o.node, Interval: o.interval}.Publish(ctx, snapshot, results)
	if o.interval != 0 && !wrote {
		return err
	}
	verdict := o.show(cmd, snapshot, results)
	if err != nil {
		return err
	}
	cmd.PrintErrln("Published the report on Node", o.node)
	return verdict
}

// show prints the results. A file that could not be read hides none of them, but decides a single run's exit status.
func (o *preflightOptions) show(cmd *cobra.Command, snapshot *node.Snapshot, results rules.Results) error {
	verdict := o.finish(cmd, output.Of(results))
	switch {
	case snapshot.FileError == nil:
	case o.interval == 0:
		return snapshot.FileError
	default:
		printError(cmd.ErrOrStderr(), snapshot.FileError)
	}
	return verdict
}

func (o *preflightOptions) stored(ctx context.Context, cmd *cobra.Command) (*corev1.ConfigMap, error) {
	if o.config != "" {
		contents, err := readFile(cmd, o.locate(cmd, "config", o.config), rules.KubeadmConfig,
			func(c *files.Contents) bool { return c.KubeadmConfig != nil })
		if err != nil {
			return nil, err
		}
		return contents.KubeadmConfig, nil
	}
	if err := o.connect(cmd); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, o.check.Timeout)
	defer cancel()
	stored, err := o.client.Core.ConfigMaps(metav1.NamespaceSystem).Get(ctx, rules.KubeadmConfig, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot get %s from the API server (--config takes it from a file): %w", rules.KubeadmConfig, err)
	}
	return stored, nil
}

// connect makes the client when it is first needed.
func (o *preflightOptions) connect(cmd *cobra.Command) (err error) {
	var config *rest.Config
	switch {
	case o.client != nil:
		return nil
	case o.kubeconfig == "":
		config, err = rest.InClusterConfig()
	default:
		config, err = o.check.Root.LoadKubeconfig(o.locate(cmd, "kubeconfig", o.kubeconfig), o.context)
	}
	if err == nil {
		o.client, err = cluster.NewClient(config)
	}
	return err
}

// locate puts a flag's file under the root. One that the user named may also lie outside it.
func (o *preflightOptions) locate(cmd *cobra.Command, flag, file string) string {
	if rooted, found := o.check.Root.Find(file); found || !cmd.Flags().Changed(flag) {
		return rooted
	}
	return file
}

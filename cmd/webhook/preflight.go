package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/preflight"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

type preflightOptions struct {
	*judging
	preflight.Preflight
}

func preflightCommand() *cobra.Command {
	var o preflightOptions
	cmd := &cobra.Command{
		Use:   "preflight",
		Short: "Check this kubeadm node's certificates, static pods and connections to etcd",
		Long: `Check what the API cannot show: whether this node has the files that the stored configuration names,
whether its certificates and kubeconfigs work, whether etcd accepts them, and what the next upgrade would change.
With --to it also gives all that scan --to does. Run it as root on each control-plane node, or on one that is about
to join. Without --publish it stores nothing.` + exitStatusHelp + upgradeHelp,
		Example: `  # Before an upgrade
  sudo certlatch preflight --to next

  # Also tell the webhook, scan and fix which files and keys this node has
  sudo certlatch preflight --publish

  # A mounted disk, with no API server and no etcd
  certlatch preflight --root /mnt/master02 --config stored.yaml --offline`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.judging = judgingFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.Kubeconfig, "kubeconfig", node.AdminKubeconfig, "kubeconfig `file`, such as admin.conf or kubelet.conf; empty for a pod's own account")
	flags.StringVar(&o.Context, "context", "", "kubeconfig context")
	flags.StringVar(&o.ConfigFile, "config", "", "take the stored configuration from this `file` instead")
	flags.StringVar(&o.Root.Dir, "root", "/", "`directory` that stands for the node's /, for link targets too")
	flags.StringSliceVar(&o.Root.Mounts, "mounts", nil, "the only `directories` of the node that are under --root; anything else is unknown")
	flags.StringVar(&o.PatchDir, "patches", "", "`directory` of the patches that kubeadm is given (default the one in "+node.ConfigFilePath+")")
	flags.BoolVar(&o.Offline, "offline", false, "do not connect to etcd")
	flags.DurationVar(&o.Timeout, "timeout", 5*time.Second, "limit for the API server, and for all etcd endpoints together")
	flags.BoolVar(&o.Publish, "publish", false, "write this node's report to its Node")
	flags.StringVar(&o.Node, "node", "", "`name` of this Node (default the one in kubelet.conf)")
	flags.DurationVar(&o.Interval, "interval", 0, "with --publish, keep running and look this often")
	(*target)(&o.To).addFlag(cmd)
	return cmd
}

func (o *preflightOptions) run(cmd *cobra.Command) error {
	if err := o.complete(cmd); err != nil {
		return err
	}
	if o.Interval == 0 {
		pass, err := o.Once(cmd.Context())
		if pass == nil {
			return err
		}
		return cmp.Or(err, pass.Incomplete, o.show(cmd, pass))
	}

	stop, release := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer release()
	warn := func(err error) { printError(cmd.ErrOrStderr(), err) }
	return o.Repeat(stop, func(pass *preflight.Pass) {
		if err := cmp.Or(pass.Incomplete, o.show(cmd, pass)); err != nil && !errors.Is(err, errFindings) {
			warn(err)
		}
	}, warn)
}

// An upgrade that is under way restarts a member of stacked etcd in less than this.
const etcdRestartsWithin = 40 * time.Second

func (o *preflightOptions) complete(cmd *cobra.Command) (err error) {
	o.KubeconfigIsGiven, o.Stdin = cmd.Flags().Changed("kubeconfig"), cmd.InOrStdin()
	switch {
	case o.Interval != 0 && (!o.Publish || o.Interval < time.Second):
		return errors.New("--interval needs --publish, and at least 1s")
	case o.ConfigFile != "" && o.KubeconfigIsGiven && !o.Publish:
		return errors.New("--config and --kubeconfig go together only with --publish")
	}
	if o.policyFile != "" {
		policy, err := o.policy(cmd)
		if err != nil {
			return err
		}
		o.Policy = &policy
	}
	o.ClusterTimeout = o.Timeout
	if o.To != "" && !cmd.Flags().Changed("timeout") {
		o.ClusterTimeout, o.WaitForEtcd = clusterTimeout, etcdRestartsWithin
	}
	if o.PatchDir != "" && o.Root.Dir == "/" {
		o.PatchDir, err = filepath.Abs(o.PatchDir)
		if err != nil {
			return err
		}
	}
	if info, err := os.Stat(o.Root.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("--root %s is not a directory", o.Root.Dir)
	}
	for _, mount := range o.Root.Mounts {
		if !path.IsAbs(mount) {
			return fmt.Errorf("--mounts: %s is not an absolute path", mount)
		}
	}
	o.Root.Dir, err = filepath.Abs(o.Root.Dir)
	return err
}

func (o *preflightOptions) show(cmd *cobra.Command, pass *preflight.Pass) error {
	outcome := output.Of(pass.Results)
	outcome.NotChecked, outcome.LookedAt = pass.NotChecked, pass.LookedAt()
	outcome.Answer, outcome.Destination = pass.Answer, o.Destination()
	verdict := o.finish(cmd, outcome)
	if pass.PublishedOn != "" {
		cmd.PrintErrln("Published the report on Node", pass.PublishedOn)
	}
	return verdict
}

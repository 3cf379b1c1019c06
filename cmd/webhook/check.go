package main

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/check"
)

type checkOptions struct {
	*judging
	check check.Check
}

func checkCommand() *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Judge files offline",
		Long: `Judge edits to kubeadm-config, k3s-serving or rke2-serving as the webhook would, without a cluster.
A PATH is a file, a folder, or - for standard input. A configuration may be in a ConfigMap, a kubeadm file,
a Cluster API object, a chart's values, or the settings of kubespray, kind, k3s or RKE2. Of a template, the
literal values are judged. In a folder, unrelated files are passed over.` + exitStatusHelp,
		Example: `  # Judge an edit against what is stored
  kubectl -n kube-system get configmap kubeadm-config -o yaml > stored.yaml
  kubectl get nodes -l node-role.kubernetes.io/control-plane -o yaml > nodes.yaml
  kubectl -n kube-public get configmap cluster-info -o yaml > cluster-info.yaml
  certlatch check edited.yaml --old stored.yaml --cluster nodes.yaml --cluster cluster-info.yaml

  # Judge a whole repository in GitHub Actions
  certlatch check . --release 1.34 --exclude vendor -o github

  # Judge a Secret from standard input, and fail on warnings too
  kubectl -n kube-system get secret k3s-serving -o json | certlatch check - --fail-on warn`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 && !o.check.AllowEmpty {
				return errors.New("check takes one FILE or more, a folder, or - for standard input")
			}
			return nil
		},
		RunE: o.run,
	}
	o.judging = judgingFlags(cmd, "sarif", "github")
	flags := cmd.Flags()
	flags.StringVar(&o.check.Old, "old", "", "`file` with the stored object; without it the edit is a creation")
	flags.StringArrayVar(&o.check.Clusters, "cluster", nil,
		"`file` with Nodes or cluster-info as kubectl prints them; repeatable")
	flags.StringVar(&o.check.As, "as", "", "who writes: kubeadm, kubeone, or a `user` name to match against exemptUsers")
	flags.BoolVar(&o.check.AllowEmpty, "allow-empty", false,
		"for hooks: judge what the named files bear on, and succeed if there is nothing to judge")
	flags.StringVar(&o.check.Release, "release", "", "the `release` that files are for if they name none, such as 1.34")
	flags.StringArrayVar((*[]string)(&o.check.Exclude), "exclude", nil,
		"`pattern` for files and folders to leave out, such as vendor or '*.j2'; repeatable")
	(*target)(&o.check.To).addFlag(cmd)
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, paths []string) error {
	inputs := slices.Concat(paths, o.check.Clusters, []string{o.check.Old, o.policyFile})
	first := slices.Index(inputs, "-")
	if first >= 0 && slices.Contains(inputs[first+1:], "-") {
		return errors.New("only one file can be standard input")
	}
	policy, err := o.policy(cmd)
	if err != nil {
		return err
	}
	if o.check.AllowEmpty && slices.ContainsFunc(paths, o.bearsOnEveryFile) {
		paths = append(paths, ".")
	}
	o.check.Paths, o.check.Stdin, o.check.Policy = paths, cmd.InOrStdin(), policy
	o.check.KeepFields = o.format.value == "json"

	outcome, err := o.check.Run()
	if outcome == nil {
		return err
	}
	// An error decides the exit status, but what was found is printed first.
	return cmp.Or(err, o.finish(cmd, *outcome))
}

// bearsOnEveryFile is true of the file that holds a hook's arguments, such as --release, and of those that the flags name.
func (o *checkOptions) bearsOnEveryFile(changed string) bool {
	inputs := slices.Concat(o.check.Clusters, []string{o.check.Old, o.policyFile, ".pre-commit-config.yaml"})
	return slices.ContainsFunc(inputs, func(input string) bool {
		return input != "" && filepath.Clean(input) == filepath.Clean(changed)
	})
}

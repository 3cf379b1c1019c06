package main

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

type checkOptions struct {
	*judging
	old, as  string
	clusters []string
}

func checkCommand() *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Judge an edit offline",
		Long: `Judge an edit to kubeadm-config, k3s-serving or rke2-serving as the webhook would, without a cluster.
FILE is YAML or JSON: an object, a List, several documents, or a kubeadm configuration file. - is standard input.` + exitStatusHelp,
		Example: `  # Judge an edit against what is stored
  kubectl -n kube-system get configmap kubeadm-config -o yaml > stored.yaml
  kubectl get nodes -l node-role.kubernetes.io/control-plane -o yaml > nodes.yaml
  kubectl -n kube-public get configmap cluster-info -o yaml > cluster-info.yaml
  certlatch check edited.yaml --old stored.yaml --cluster nodes.yaml --cluster cluster-info.yaml

  # Judge a Secret from standard input, and fail on warnings too
  kubectl -n kube-system get secret k3s-serving -o json | certlatch check - --fail-on warn`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("check takes one FILE, or - for standard input")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	o.judging = judgingFlags(cmd)
	cmd.Flags().StringVar(&o.old, "old", "", "`file` with the stored object; without it the edit is a creation")
	cmd.Flags().StringArrayVar(&o.clusters, "cluster", nil, "`file` with Nodes or cluster-info as kubectl prints them; repeatable")
	cmd.Flags().StringVar(&o.as, "as", "", "who writes: kubeadm, or a `user` name to match against exemptUsers")
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, file string) error {
	paths := append([]string{file, o.old, o.policyFile}, o.clusters...)
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return errors.New("only one file can be standard input")
	}
	policy, err := o.policy(cmd)
	if err != nil {
		return err
	}
	proposed, err := readFile(cmd, file, "kubeadm-config, k3s-serving or rke2-serving of kube-system",
		func(c *files.Contents) bool { return len(c.Guarded) > 0 })
	if err != nil {
		return err
	}
	stored := &files.Contents{}
	if o.old != "" {
		stored, err = readFile(cmd, o.old, "stored "+proposed.Guarded[0].Name, func(c *files.Contents) bool {
			return slices.ContainsFunc(proposed.Guarded, func(object files.Guarded) bool { return c.Find(object.Ref) != nil })
		})
		if err != nil {
			return err
		}
	}
	known, err := o.facts(cmd)
	if err != nil {
		return err
	}

	writer := rules.Writer{User: o.as}
	if o.as == rules.KubeadmManager {
		writer = rules.Writer{Manager: o.as}
	}
	var results rules.Results
	for _, object := range proposed.Guarded {
		write := rules.Write{Stored: stored.Find(object.Ref), Proposed: object.Object, Writer: writer}
		results = append(results, rules.Evaluate(policy, write, rules.Cluster{Facts: known}, time.Now())...)
	}
	return o.finish(cmd, report.Of(results))
}

func (o *checkOptions) facts(cmd *cobra.Command) (rule.Facts, error) {
	var assembler facts.Assembler
	for _, file := range o.clusters {
		contents, err := readFile(cmd, file, "Node or cluster-info", func(c *files.Contents) bool { return c.HasFacts() })
		if err != nil {
			return rule.Facts{}, err
		}
		contents.AddFactsTo(&assembler)
	}
	return assembler.Facts(), nil
}

package main

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

type checkOptions struct {
	*judging
	old, as    string
	clusters   []string
	allowEmpty bool
}

func checkCommand() *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Judge files offline",
		Long: `Judge edits to kubeadm-config, k3s-serving or rke2-serving as the webhook would, without a cluster.
A PATH is a folder, - for standard input, or a YAML or JSON file: an object, a List, several documents,
or a kubeadm configuration file. In a folder, unrelated files are passed over.` + exitStatusHelp,
		Example: `  # Judge an edit against what is stored
  kubectl -n kube-system get configmap kubeadm-config -o yaml > stored.yaml
  kubectl get nodes -l node-role.kubernetes.io/control-plane -o yaml > nodes.yaml
  kubectl -n kube-public get configmap cluster-info -o yaml > cluster-info.yaml
  certlatch check edited.yaml --old stored.yaml --cluster nodes.yaml --cluster cluster-info.yaml

  # Judge a whole repository in GitHub Actions
  certlatch check . -o github

  # Judge a Secret from standard input, and fail on warnings too
  kubectl -n kube-system get secret k3s-serving -o json | certlatch check - --fail-on warn`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 && !o.allowEmpty {
				return errors.New("check takes one FILE or more, a folder, or - for standard input")
			}
			return nil
		},
		RunE: o.run,
	}
	o.judging = judgingFlags(cmd, "sarif", "github")
	flags := cmd.Flags()
	flags.StringVar(&o.old, "old", "", "`file` with the stored object; without it the edit is a creation")
	flags.StringArrayVar(&o.clusters, "cluster", nil, "`file` with Nodes or cluster-info as kubectl prints them; repeatable")
	flags.StringVar(&o.as, "as", "", "who writes: kubeadm, or a `user` name to match against exemptUsers")
	flags.BoolVar(&o.allowEmpty, "allow-empty", false, "for hooks: pass over unrelated files, and succeed if there is nothing to judge")
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, paths []string) error {
	inputs := slices.Concat(paths, o.clusters, []string{o.old, o.policyFile})
	if first := slices.Index(inputs, "-"); first >= 0 && slices.Contains(inputs[first+1:], "-") {
		return errors.New("only one file can be standard input")
	}
	policy, err := o.policy(cmd)
	if err != nil {
		return err
	}
	known, err := o.facts(cmd)
	if err != nil {
		return err
	}

	tree := files.ReadTree(paths, cmd.InOrStdin(), o.allowEmpty)
	for _, template := range tree.Templates {
		cmd.PrintErrln("certlatch: not judged, because it is a template; render it first:", text.Printable(template))
	}
	switch {
	case len(tree.Files) == 0 && len(tree.Errors) > 0:
		return errors.Join(tree.Errors...)
	case len(tree.Files) == 0 && !o.allowEmpty:
		return tree.Nothing()
	}
	stored, err := o.stored(cmd, tree)
	if err != nil {
		return err
	}

	var found output.Outcome
	for _, file := range tree.Files {
		for _, proposed := range file.Guarded {
			write := rules.Write{Stored: stored.Find(proposed.Ref), Proposed: proposed.Object, Writer: o.writer()}
			results := rules.Evaluate(policy, write, rules.Cluster{Facts: known}, time.Now())
			found.Parts = append(found.Parts, output.Part{Results: results, File: file.Path, LineOf: proposed.Locator()})
		}
	}
	// A file that could not be read hides none of the others, but decides the exit status.
	verdict := o.finish(cmd, found)
	if len(tree.Errors) > 0 {
		return errors.Join(tree.Errors...)
	}
	return verdict
}

func (o *checkOptions) writer() rules.Writer {
	if o.as == rules.KubeadmManager {
		return rules.Writer{Manager: o.as}
	}
	return rules.Writer{User: o.as}
}

// stored reads --old, which must hold one of the objects that are judged.
func (o *checkOptions) stored(cmd *cobra.Command, tree *files.Tree) (*files.Contents, error) {
	if o.old == "" || len(tree.Files) == 0 {
		return &files.Contents{}, nil
	}
	return readFile(cmd, o.old, "stored "+tree.Files[0].Guarded[0].Name, func(old *files.Contents) bool {
		isStored := func(proposed files.Guarded) bool { return old.Find(proposed.Ref) != nil }
		return slices.ContainsFunc(tree.Files, func(file files.File) bool { return slices.ContainsFunc(file.Guarded, isStored) })
	})
}

func (o *checkOptions) facts(cmd *cobra.Command) (rule.Facts, error) {
	var assembler facts.Assembler
	for _, file := range o.clusters {
		contents, err := readFile(cmd, file, "Node or cluster-info", (*files.Contents).HasFacts)
		if err != nil {
			return rule.Facts{}, err
		}
		contents.AddFactsTo(&assembler)
	}
	return assembler.Facts(), nil
}

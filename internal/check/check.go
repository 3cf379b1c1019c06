// Package check judges files as the webhook would judge their objects, without a cluster.
package check

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Check is one run over files and folders. Any path may be "-", for Stdin.
type Check struct {
	Paths []string
	// Old is a file with the stored objects, or empty. Clusters are files with Nodes or cluster-info.
	Old      string
	Clusters []string
	Stdin    io.Reader

	Policy rules.Policy
	// As is a program or a user.
	As string
	// To is the release of a coming upgrade, "next", or empty.
	To string
	// Release is the one that a file is for if it names none, or empty.
	Release string
	Exclude files.Exclusions
	// AllowEmpty passes over unrelated files among Paths, and accepts that there is nothing to judge.
	AllowEmpty bool
}

// Run returns what there is to print, which is nil if it could not start. It may return an error too,
// because a file that could not be read hides none of the others.
func (c Check) Run() (*output.Outcome, error) {
	if err := c.Exclude.Validate(); err != nil {
		return nil, fmt.Errorf("--exclude: %w", err)
	}
	if _, err := kubeadmconfig.Target(c.Release, ""); err != nil && c.Release != "" {
		return nil, fmt.Errorf("--release: %s is not a release of Kubernetes; write it like 1.34", text.Show(c.Release))
	}
	known, err := c.facts()
	if err != nil {
		return nil, err
	}
	tree := files.ReadTree(c.Paths, c.Exclude, c.Stdin, c.AllowEmpty)
	guarded, failures := tree.Guarded(), tree.Errors
	if len(failures) == 0 && len(guarded) == 0 && !c.AllowEmpty {
		failures = append(failures, tree.Nothing())
	}
	stored, err := c.stored(guarded)
	if err != nil {
		return nil, err
	}

	outcome := &output.Outcome{Tally: tally(tree)}
	for _, file := range tree.Files {
		var notChecked []rule.NotChecked
		for _, proposed := range file.Guarded {
			results, left, err := judgement{c, file.Path, stored.Find(proposed.Ref), proposed, known}.run()
			if err != nil {
				failures = append(failures, files.InFile(file.Path, err))
			}
			notChecked = append(notChecked, left...)
			outcome.Parts = append(outcome.Parts, output.Part{
				Results: results, File: file.Path, LineOf: proposed.LineOf, TakesOverride: proposed.TakesOverride,
			})
		}
		// One file can hold several configurations of which the same is to say.
		notChecked = slices.Concat(slices.Compact(notChecked), leftOut(file))
		outcome.NotChecked = append(outcome.NotChecked, notChecked...)
	}
	for _, err := range failures {
		inFile, _ := errors.AsType[files.FileError](err)
		outcome.Failures = append(outcome.Failures, output.Failure{File: inFile.Path, Message: err.Error()})
	}
	return outcome, errors.Join(failures...)
}

// leftOut names the placeholders in a file, and what was skipped.
func leftOut(file files.File) []rule.NotChecked {
	var entries []rule.NotChecked
	fields := sets.New[string]()
	for _, guarded := range file.Guarded {
		fields.Insert(guarded.Known.Placeholders()...)
	}
	const remedy = "To judge all of it, render it and pipe the result to certlatch check -"
	if slices.ContainsFunc(file.Guarded, func(guarded files.Guarded) bool { return guarded.IsUnrendered }) {
		entries = append(entries, notChecked(file.Path, "is a template, and only the literal values outside its conditions were judged.", remedy))
	} else if fields.Len() > 0 {
		entries = append(entries, notChecked(file.Path, "has a placeholder in "+text.List(sets.List(fields))+".", remedy))
	}
	for _, skip := range file.Skipped {
		entries = append(entries, notChecked(file.Path, skip.Reason, skip.Remedy))
	}
	return entries
}

// notChecked takes a reason that lacks only its subject.
func notChecked(path, reason, remedy string) rule.NotChecked {
	return rule.NotChecked{Subject: path, Reason: files.Name(path) + " " + reason, Remedy: remedy}
}

// The rules know these programs by their field manager.
var managers = []string{rules.KubeadmManager, "kubeone"}

func (c Check) writer() rules.Writer {
	if slices.Contains(managers, c.As) {
		return rules.Writer{Manager: c.As}
	}
	return rules.Writer{User: c.As}
}

// stored reads Old, which must hold one of the objects that are judged.
func (c Check) stored(guarded []files.Guarded) (*files.Contents, error) {
	if c.Old == "" || len(guarded) == 0 {
		return &files.Contents{}, nil
	}
	return files.Read(c.Old, c.Stdin, "stored "+guarded[0].Name, func(old *files.Contents) bool {
		return slices.ContainsFunc(guarded, func(proposed files.Guarded) bool { return old.Find(proposed.Ref) != nil })
	})
}

func (c Check) facts() (facts.Facts, error) {
	var assembler facts.Assembler
	hasClusterInfo := false
	for _, path := range c.Clusters {
		contents, err := files.Read(path, c.Stdin, "Node or cluster-info", (*files.Contents).HasFacts)
		if errors.Is(err, files.ErrTooLarge) {
			err = fmt.Errorf("%w; save only the servers, with kubectl get nodes -l node-role.kubernetes.io/control-plane", err)
		}
		if err != nil {
			return facts.Facts{}, err
		}
		contents.AddFactsTo(&assembler)
		hasClusterInfo = hasClusterInfo || contents.HasClusterInfo()
	}
	// The oldest Node may have been created again, and only cluster-info would show it.
	if len(c.Clusters) > 0 && !hasClusterInfo {
		assembler.Miss(facts.DiscoveryInfo, "not given")
	}
	return assembler.Facts(), nil
}

func tally(tree *files.Tree) string {
	judged, inPart, skipped := 0, 0, 0
	for _, file := range tree.Files {
		judged += len(file.Guarded)
		skipped += len(file.Skipped)
		for _, guarded := range file.Guarded {
			if len(guarded.Known.Placeholders()) > 0 || guarded.IsUnrendered {
				inPart++
			}
		}
	}
	line := fmt.Sprintf("%d judged", judged)
	if inPart > 0 {
		line += fmt.Sprintf(" (%d only in part, because of placeholders)", inPart)
	}
	line += fmt.Sprintf(", %d skipped", skipped)
	if len(tree.Errors) > 0 {
		line += fmt.Sprintf(", %d unreadable", len(tree.Errors))
	}
	return line
}

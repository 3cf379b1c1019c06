// Package check judges files as the webhook would judge their objects, without a cluster.
package check

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/source/files"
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
	// AllowEmpty passes over unrelated files among Paths, and accepts that there is nothing to judge.
	AllowEmpty bool
}

// Run returns what there is to print, which is nil if nothing was found. It may return an error too,
// because a file that could not be read hides none of the others.
func (c Check) Run() (*output.Outcome, error) {
	known, err := c.facts()
	if err != nil {
		return nil, err
	}
	tree := files.ReadTree(c.Paths, c.Stdin, c.AllowEmpty)
	guarded := tree.Guarded()
	failure := errors.Join(tree.Errors...)
	if failure == nil && len(guarded) == 0 && !c.AllowEmpty {
		failure = tree.Nothing()
	}
	if failure != nil && len(tree.Files) == 0 {
		return nil, failure
	}
	stored, err := c.stored(guarded)
	if err != nil {
		return nil, err
	}

	outcome := &output.Outcome{Tally: tally(tree)}
	for _, file := range tree.Files {
		for _, proposed := range file.Guarded {
			upgradeTo, notForeseen, err := c.target(file.Path, proposed.Object)
			failure = errors.Join(failure, err)
			outcome.NotChecked = append(outcome.NotChecked, notForeseen...)
			results := c.judge(stored.Find(proposed.Ref), proposed, known, upgradeTo)
			outcome.Parts = append(outcome.Parts, output.Part{Results: results, File: file.Path, LineOf: proposed.LineOf})
		}
		for _, skip := range file.Skipped {
			reason := files.Name(file.Path) + " " + skip.Reason
			outcome.NotChecked = append(outcome.NotChecked, rule.NotChecked{Subject: file.Path, Reason: reason, Remedy: skip.Remedy})
		}
	}
	return outcome, failure
}

// judge runs the rules on one object, and keeps the results that the file bears out.
func (c Check) judge(stored *rules.Object, proposed files.Guarded, known facts.Facts, upgradeTo uint) rules.Results {
	// Such a patch takes nothing away from what is stored.
	if proposed.IsPatch {
		stored = nil
	}
	write := rules.Write{Stored: stored, Proposed: proposed.Object, Writer: c.writer(), UpgradeTo: upgradeTo}
	results := rules.Evaluate(c.Policy, write, rules.Cluster{Facts: known}, time.Now())
	return slices.DeleteFunc(results, func(result rules.Result) bool { return !isCertain(result, proposed) })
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
	for _, path := range c.Clusters {
		contents, err := files.Read(path, c.Stdin, "Node or cluster-info", (*files.Contents).HasFacts)
		if err != nil {
			return facts.Facts{}, err
		}
		contents.AddFactsTo(&assembler)
	}
	return assembler.Facts(), nil
}

func tally(tree *files.Tree) string {
	judged, inPart, skipped := 0, 0, 0
	for _, file := range tree.Files {
		judged += len(file.Guarded)
		skipped += len(file.Skipped)
		for _, guarded := range file.Guarded {
			if guarded.Known.HasPlaceholders() {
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

// target returns the minor for which an object is also judged, or zero, and what cannot be said about that release.
func (c Check) target(path string, object *rules.Object) (uint, []rule.NotChecked, error) {
	if object.Kind == rules.KindSecret && c.To != "" {
		reason := files.Name(path) + " was not checked for the upgrade, because k3s and RKE2 have no kubeadm-config to judge."
		return 0, []rule.NotChecked{{Subject: path, Reason: reason, Remedy: "Read the upgrade notes of that release."}}, nil
	}
	minor, notChecked, err := rules.Target(c.To, object.KubernetesVersion(), files.Name(path))
	if err != nil {
		return 0, nil, files.InFile(path, err)
	}
	return minor, append(notChecked, object.ReleaseNotChecked(minor)...), nil
}

// Package check judges files as the webhook would judge their objects, without a cluster.
package check

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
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
	// AllowEmpty is for the changed files of a commit. It passes over unrelated ones, judges the whole inventory
	// if one names its release, and accepts that there is nothing to judge.
	AllowEmpty bool
	// KeepFields is for JSON, which scripts read. Each finding keeps the field of kubeadm's configuration,
	// and its message names the installer's key. Otherwise the key takes the field's place.
	KeepFields bool
}

// Run returns what there is to print, which is nil if it could not start. It may return an error too,
// because a file that could not be read hides none of the others.
func (c Check) Run() (*output.Outcome, error) {
	if err := c.Exclude.Validate(); err != nil {
		return nil, fmt.Errorf("--exclude: %w", err)
	}
	_, err := kubeadmconfig.Target(c.Release, "")
	if err != nil && c.Release != "" {
		return nil, fmt.Errorf("--release: %s is not a release of Kubernetes; write it like 1.34", text.Show(c.Release))
	}
	known, err := c.facts()
	if err != nil {
		return nil, err
	}
	tree := files.ReadTree(c.Paths, c.Exclude, c.Stdin, c.AllowEmpty)
	guarded := tree.Guarded()
	stored, err := c.stored(guarded)
	if err != nil {
		return nil, err
	}

	report := newReport(c.KeepFields)
	for _, file := range tree.Files {
		hasGaps := false
		for _, proposed := range file.Guarded {
			j := &judgement{Check: c, path: file.Path, stored: stored.Find(proposed.Ref), proposed: proposed, known: known}
			results, err := j.run()
			if err != nil {
				report.failures = append(report.failures, files.InFile(file.Path, err))
			}
			report.addJudged(j, results)
			hasGaps = hasGaps || len(j.gaps) > 0
		}
		report.addFile(file, hasGaps)
	}
	for _, err := range tree.Errors {
		report.addUnreadable(err)
	}
	if len(tree.Errors) == 0 && len(guarded) == 0 && !c.AllowEmpty {
		report.failures = append(report.failures, tree.Nothing())
	}
	return report.finish()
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

package change

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/scan"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Fix is the command's workflow on one cluster.
type Fix struct {
	Scan  func() (*scan.Scan, error)
	Store Store
	Out   io.Writer
	// Without Apply, nothing is written.
	Apply       bool
	UndoDir     string
	Timeout     time.Duration
	Destination shell.Destination
}

// Run prints the repairs, writes them if it may, and returns the gravest action that is left.
func (f Fix) Run(ctx context.Context) (rules.Action, error) {
	scanned, err := f.Scan()
	if err == nil {
		// A repair must not rest on a reading with holes in it.
		err = scanned.Incomplete
	}
	if err != nil {
		return "", err
	}
	plans, err := plansFor(scanned)
	if err != nil {
		return "", err
	}
	for _, p := range plans {
		fmt.Fprintln(f.Out, p.diff(scanned.Facts))
	}

	guess := restsOnAGuess(scanned)
	switch {
	case len(plans) == 0 && len(scanned.Results) == 0:
		fmt.Fprint(f.Out, "Nothing to repair.\n\n")
		return f.show(scanned)
	case guess != nil && f.Apply:
		return "", fmt.Errorf("nothing was changed: %w", guess)
	case len(plans) == 0:
		fmt.Fprint(f.Out, "certlatch knows no edit that safely repairs these:\n\n")
		return f.show(scanned)
	case guess != nil:
		fmt.Fprintf(f.Out, "Nothing was changed, and --apply would refuse: %v.\n", guess)
		return scanned.Results.Action(), nil
	case !f.Apply:
		fmt.Fprintf(f.Out, "Nothing was changed. To write this: %s\n", f.Destination.Fix())
		return scanned.Results.Action(), nil
	}

	for _, p := range plans {
		if err := f.write(ctx, p); err != nil {
			return "", err
		}
	}
	scanned, err = f.Scan()
	if err != nil {
		return "", err
	}
	return f.show(scanned)
}

// write saves the undo file first, and removes it only if it is certain that nothing was stored.
func (f Fix) write(ctx context.Context, p *plan) (err error) {
	var file string
	if len(p.undo) > 0 {
		file, err = p.saveUndo(f.UndoDir)
		if err != nil {
			return fmt.Errorf("cannot save the undo file, so %s was left alone (--undo-dir names another place): %w", p.object.Name, err)
		}
	}
	err = p.apply(ctx, f.Store, f.Timeout)
	switch {
	case err == nil:
		fmt.Fprintf(f.Out, "Repaired %s. %s\n\n", p.object.Name, p.howToUndo(f.Destination, file, f.versionOf(ctx, p.object)))
	case errors.Is(err, errMayBeStored):
		fmt.Fprintf(f.Out, "Run certlatch fix again to see whether %s was repaired. %s\n\n", p.object.Name, p.howToUndo(f.Destination, file, ""))
	default:
		_ = os.Remove(file) // there may be none
	}
	return err
}

// versionOf returns an object's resourceVersion, or "" if that cannot be read.
func (f Fix) versionOf(ctx context.Context, object rules.Ref) string {
	ctx, cancel := context.WithTimeout(ctx, f.Timeout)
	defer cancel()
	current, err := f.Store.Get(ctx, object)
	if err != nil {
		return ""
	}
	return current.ResourceVersion
}

func (f Fix) show(scanned *scan.Scan) (rules.Action, error) {
	return scanned.Results.Action(), output.Text(f.Out, scanned.Outcome(f.Destination))
}

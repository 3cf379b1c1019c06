package scan

import (
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/certlatch/certlatch/internal/report"
)

// A scan mostly waits, so this is only against running out of sockets and credential helpers.
const maxParallel = 64

// Fleet scans the contexts in parallel, and calls progress after each. A failure hides none of the others.
func Fleet(contexts []string, scanOne func(context string) (report.Report, error), progress func(done int)) report.Fleet {
	fleet := make(report.Fleet, len(contexts))
	var scans errgroup.Group
	scans.SetLimit(maxParallel)
	var counting sync.Mutex
	done := 0
	for i, context := range contexts {
		scans.Go(func() error {
			found, err := scanOne(context)
			fleet[i] = report.Member{Context: context, Report: found, Err: err, Empty: errors.Is(err, ErrNothingToJudge)}

			counting.Lock()
			defer counting.Unlock()
			done++
			progress(done)
			return nil
		})
	}
	_ = scans.Wait() // each error is in its Member
	return fleet
}

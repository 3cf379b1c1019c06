package scan

import (
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/certlatch/certlatch/internal/output"
)

// A scan mostly waits, so this is only against running out of sockets and credential helpers.
const maxParallel = 64

// Fleet scans the contexts in parallel, and calls progress after each. A failure hides none of the others.
func Fleet(contexts []string, scanOne func(context string) (*output.Outcome, error), progress func(done int)) output.Fleet {
	fleet := make(output.Fleet, len(contexts))
	var scans errgroup.Group
	scans.SetLimit(maxParallel)
	var counting sync.Mutex
	done := 0
	for i, context := range contexts {
		scans.Go(func() error {
			found, err := scanOne(context)
			fleet[i] = output.Member{Context: context, Outcome: found, Err: err, Empty: errors.Is(err, ErrNothingToJudge)}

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

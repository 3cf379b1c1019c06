package facts

import (
	"encoding/binary"
	"fmt"
	"sync"
	"testing"
	"time"
)

func numbered(n int) (digest Digest) {
	binary.BigEndian.PutUint64(digest[:], uint64(n))
	return digest
}

func TestHistoryStaysBoundedUnderConcurrentUse(t *testing.T) {
	const total = 1_000_000
	var history History
	start := time.Now()

	var users sync.WaitGroup
	users.Go(func() {
		for n := range total {
			history.Record(Signing{Certificate: numbered(n)}, start.Add(time.Duration(n)))
		}
	})
	users.Go(func() {
		for n := range 5000 {
			history.RecordRefusal(fmt.Sprint(n), start)
			history.LastRefusal("0")
			history.HeldBy(numbered(n), 0)
			history.Since(start, Digest{})
		}
	})
	users.Wait()

	if len(history.known) != maxCertificates || cap(history.certificates.items) > 2*maxCertificates || len(history.refused) > maxWriters {
		t.Errorf("%d certificates, %d writers", len(history.known), len(history.refused))
	}
	if !history.HeldBy(numbered(total-maxCertificates), 0) || history.HeldBy(numbered(total-maxCertificates-1), 0) {
		t.Error("it must keep exactly the newest")
	}
	if recent := history.Since(start, Digest{}); len(recent) != maxRecent || recent[maxRecent-1].Certificate != numbered(total-1) {
		t.Errorf("%d recent, or in the wrong order", len(recent))
	}
}

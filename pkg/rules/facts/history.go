package facts

import (
	"maps"
	"sync"
	"time"
)

// Digest is the first half of a SHA-256 sum.
type Digest [16]byte

// Signing describes one certificate, without any key material.
type Signing struct {
	Certificate Digest
	// Content covers the Secret's names and its public key: what a re-signing leaves as it was.
	Content Digest
	Issuer  Digest
	// Writer is the field manager that owns tls.crt.
	Writer string
	// Revision is the Secret's resourceVersion, or zero if that is unknown.
	Revision uint64
}

// Stored is a Signing and the time at which it was seen stored.
type Stored struct {
	Signing
	At time.Time
}

// History is bounded by count and not by age, so that a server that was down for a day cannot
// bring a retired key back.
const (
	maxCertificates = 8192
	maxRecent       = 256
	maxWriters      = 256
)

// History remembers the certificates that one Secret has held. The zero value is empty and ready,
// a nil one reads as empty, and all methods are safe for concurrent use.
type History struct {
	mu sync.RWMutex
	// known has the revision at which each certificate was first seen.
	known        map[Digest]uint64
	certificates ring[Digest]
	recent       ring[Stored]
	refused      map[string]time.Time
	disputes
}

// Record notes a certificate that is known to have been stored. Never pass a proposed one:
// an admitted write can still lose a race.
func (h *History) Record(signing Signing, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, known := h.known[signing.Certificate]; known {
		return
	}
	if h.known == nil {
		h.known = map[Digest]uint64{}
	}
	oldest, wasFull := h.certificates.push(signing.Certificate, maxCertificates)
	if wasFull {
		delete(h.known, oldest)
	}
	h.known[signing.Certificate] = signing.Revision
	h.recent.push(Stored{signing, now}, maxRecent)
}

// RecordRefusal notes that a write was denied, which shows that its writer is still trying.
func (h *History) RecordRefusal(writer string, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	// Forgetting a refusal can only let one more write through.
	if h.refused == nil || len(h.refused) >= maxWriters {
		h.refused = map[string]time.Time{}
	}
	h.refused[writer] = now
}

// HeldBy reports whether the Secret had held this certificate by a revision, or ever if that is zero.
func (h *History) HeldBy(certificate Digest, revision uint64) bool {
	if h == nil {
		return false
	}
	h.mu.RLock()
	defer h.mu.RUnlock()
	first, known := h.known[certificate]
	return known && (revision == 0 || first <= revision)
}

// FirstRevision returns the revision at which a stored certificate first appeared. That is earlier than its
// own if it has come back, as from a backup.
func (h *History) FirstRevision(stored Signing) uint64 {
	if h == nil {
		return stored.Revision
	}
	h.mu.RLock()
	defer h.mu.RUnlock()
	if first, known := h.known[stored.Certificate]; known {
		return min(first, stored.Revision)
	}
	return stored.Revision
}

// ForgetAfter drops the certificates that a restore of etcd to this revision has undone.
func (h *History) ForgetAfter(revision uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.known, func(_ Digest, first uint64) bool { return first > revision })
}

// Since returns the certificates with this content that were stored after a time, oldest first.
func (h *History) Since(after time.Time, content Digest) []Stored {
	if h == nil {
		return nil
	}
	h.mu.RLock()
	defer h.mu.RUnlock()
	var found []Stored
	for i := range h.recent.items {
		if stored := h.recent.at(i); stored.Content == content && stored.At.After(after) {
			found = append(found, *stored)
		}
	}
	return found
}

// LastRefusal returns when a writer was last refused, or zero.
func (h *History) LastRefusal(writer string) time.Time {
	if h == nil {
		return time.Time{}
	}
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.refused[writer]
}

// ring keeps the newest items.
type ring[T any] struct {
	items  []T
	oldest int
}

func (r *ring[T]) push(item T, limit int) (dropped T, full bool) {
	if len(r.items) < limit {
		r.items = append(r.items, item)
		return dropped, false
	}
	dropped, r.items[r.oldest] = r.items[r.oldest], item
	r.oldest = (r.oldest + 1) % limit
	return dropped, true
}

func (r *ring[T]) at(age int) *T { return &r.items[(r.oldest+age)%len(r.items)] }

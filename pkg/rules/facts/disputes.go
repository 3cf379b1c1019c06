package facts

import "time"

// Forgetting any kind of dispute can only let one more write through.
const (
	maxDroppedNames  = 1024
	maxTakeovers     = 64
	maxIssuerChanges = 16
)

// disputes is the part of a History in which one writer undid what another had stored.
type disputes struct {
	dropped       map[string]drop
	takeovers     ring[takeover]
	issuerChanges ring[time.Time]
}

type drop struct {
	at      time.Time
	putBack bool
}

type takeover struct {
	from string
	at   time.Time
}

// RecordDrop notes that a name was stored, and then no longer.
func (h *History) RecordDrop(name string, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.dropped == nil || len(h.dropped) >= maxDroppedNames {
		h.dropped = map[string]drop{}
	}
	h.dropped[name] = drop{at: now}
}

// RecordAddition notes that a server added a name.
func (h *History) RecordAddition(name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if earlier, wasDropped := h.dropped[name]; wasDropped {
		h.dropped[name] = drop{at: earlier.at, putBack: true}
	}
}

// PutBack reports whether a name was dropped after a time, and then added again by a server.
func (h *History) PutBack(name string, after time.Time) bool {
	if h == nil {
		return false
	}
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.dropped[name].putBack && h.dropped[name].at.After(after)
}

// RecordTakeover notes that a server replaced the key pair that a person or a tool had stored.
func (h *History) RecordTakeover(writer string, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.takeovers.push(takeover{writer, now}, maxTakeovers)
}

// Takeovers counts the writer's key pairs that servers replaced after a time.
func (h *History) Takeovers(writer string, after time.Time) int {
	if h == nil {
		return 0
	}
	h.mu.RLock()
	defer h.mu.RUnlock()
	count := 0
	for _, takeover := range h.takeovers.items {
		if takeover.from == writer && takeover.at.After(after) {
			count++
		}
	}
	return count
}

// RecordIssuerChange notes that a stored certificate replaced one from another CA.
func (h *History) RecordIssuerChange(now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.issuerChanges.push(now, maxIssuerChanges)
}

// IssuerChanges counts how often the CA changed after a time.
func (h *History) IssuerChanges(after time.Time) int {
	if h == nil {
		return 0
	}
	h.mu.RLock()
	defer h.mu.RUnlock()
	count := 0
	for _, at := range h.issuerChanges.items {
		if at.After(after) {
			count++
		}
	}
	return count
}

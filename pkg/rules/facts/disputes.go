package facts

import "time"

// Forgetting either kind of dispute can only let one more write through.
const (
	maxDroppedNames = 1024
	maxTakeovers    = 64
)

// disputes is the part of a History in which servers undid what a person or a tool stored.
type disputes struct {
	dropped   map[string]drop
	takeovers ring[takeover]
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

// RecordTakeover notes that a server replaced the pair of a writer that is no server.
func (h *History) RecordTakeover(writer string, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.takeovers.push(takeover{writer, now}, maxTakeovers)
}

// Takeovers counts the writer's pairs that servers replaced after a time.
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

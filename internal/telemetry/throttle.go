package telemetry

import (
	"sync"
	"time"
)

const throttlePeriod = time.Minute

// topic is made of fixed names only, which bounds the throttle.
type topic struct {
	object, subject, action string
	dryRun                  bool
}

type throttle struct {
	mu     sync.Mutex
	topics map[topic]mention
}

type mention struct {
	at         time.Time
	suppressed int
}

// due reports whether a topic may be mentioned now, and how often it was not since the last time.
func (t *throttle) due(about topic, now time.Time) (suppressed int, due bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.topics == nil {
		t.topics = map[topic]mention{}
	}
	last := t.topics[about]
	if now.Sub(last.at) < throttlePeriod {
		t.topics[about] = mention{last.at, last.suppressed + 1}
		return 0, false
	}
	t.topics[about] = mention{at: now}
	return last.suppressed, true
}

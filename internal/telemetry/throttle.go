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

// throttle mentions a topic at most once a period. The last mention that it held back follows at the
// period's end, so that an earlier value is never the last word.
type throttle struct {
	mu sync.Mutex
	// waiting has an entry for each topic whose period runs.
	waiting map[topic]heldBack
}

type heldBack struct {
	say   func(suppressed int)
	count int
}

// mention calls say now or later, with the number of mentions before it that were dropped.
func (t *throttle) mention(about topic, say func(suppressed int)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if held, running := t.waiting[about]; running {
		t.waiting[about] = heldBack{say, held.count + 1}
		return
	}
	t.startPeriod(about)
	say(0)
}

func (t *throttle) startPeriod(about topic) {
	if t.waiting == nil {
		t.waiting = map[topic]heldBack{}
	}
	t.waiting[about] = heldBack{}
	time.AfterFunc(throttlePeriod, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		held := t.waiting[about]
		delete(t.waiting, about)
		if held.count > 0 {
			t.startPeriod(about)
			held.say(held.count - 1)
		}
	})
}

// flush says all that is held back.
func (t *throttle) flush() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for about, held := range t.waiting {
		if held.count > 0 {
			t.waiting[about] = heldBack{}
			held.say(held.count - 1)
		}
	}
}

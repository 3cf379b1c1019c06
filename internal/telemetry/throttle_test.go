package telemetry

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestALoopIsMentionedOnceAMinuteAndItsLastValueLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var throttle throttle
		var said []string
		mention := func(subject string, value int) {
			throttle.mention(topic{subject: subject}, func(suppressed int) { said = append(said, fmt.Sprint(subject, " ", value, " after ", suppressed)) })
		}
		// One every 7 s, so that none falls on the end of a period.
		for n := range 20 {
			mention("loop", n)
			time.Sleep(7 * time.Second)
		}
		mention("other", 0)
		time.Sleep(time.Hour)
		mention("other", 1)
		mention("other", 2)
		throttle.flush()
		time.Sleep(time.Hour)

		want := []string{"loop 0 after 0", "loop 8 after 7", "loop 17 after 8", "other 0 after 0", "loop 19 after 1", "other 1 after 0", "other 2 after 0"}
		throttle.mu.Lock()
		defer throttle.mu.Unlock()
		if !slices.Equal(said, want) {
			t.Errorf("got %q", said)
		}
	})
}

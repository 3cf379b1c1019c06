package telemetry

import (
	"slices"
	"testing"
	"time"
)

func TestALoopIsMentionedOnceAMinute(t *testing.T) {
	var throttle throttle
	var mentions []int
	start := time.Now()
	for n := range 50 * 150 {
		if suppressed, due := throttle.due(topic{subject: "loop"}, start.Add(time.Duration(n)*time.Second/50)); due {
			mentions = append(mentions, suppressed)
		}
	}
	if !slices.Equal(mentions, []int{0, 2999, 2999}) {
		t.Errorf("got %v", mentions)
	}
	if _, due := throttle.due(topic{subject: "other"}, start); !due {
		t.Error("the loop hid another topic")
	}
}

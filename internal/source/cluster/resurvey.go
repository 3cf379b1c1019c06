package cluster

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/certlatch/certlatch/pkg/rules/facts"
)

const (
	surveyInterval, surveyRetry = 2 * time.Minute, 15 * time.Second
	surveyTimeout               = 20 * time.Second
)

// KeepSurveying takes scan's survey every few minutes, for the facts, until the context ends.
func (w *Watcher) KeepSurveying(ctx context.Context, client *Client, askServers bool) {
	_ = wait.PollUntilContextCancel(ctx, time.Second/10, true, func(context.Context) (bool, error) { return w.Synced(), nil })
	for ctx.Err() == nil {
		reading, cancel := context.WithTimeout(ctx, surveyTimeout)
		s, state := &surveyor{Client: client, listVersion: "0"}, w.State()
		// The last survey's additions would hide themselves from this one.
		state.Facts = w.assemble(facts.Running{})
		running := s.readRunning(reading, state, Depth{AskServers: askServers})
		cancel()

		pause, isBlind := surveyInterval, s.err != nil || len(running.Missed) > 0
		if isBlind && !w.surveyFails.Load() && ctx.Err() == nil {
			slog.Warn("cannot survey the servers in full", "missed", fmt.Sprint(running.Missed))
		}
		if w.surveyFails.Store(isBlind); s.err != nil {
			// Another API server may accept our token.
			client.Reconnect()
			pause = surveyRetry
		}
		w.running.Store(&running)
		w.publishFacts()
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// SurveyFails reports whether the last survey missed something.
func (w *Watcher) SurveyFails() bool { return w.surveyFails.Load() }

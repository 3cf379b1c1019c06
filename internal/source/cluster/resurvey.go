package cluster

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/certlatch/certlatch/pkg/rules/facts"
)

const (
	surveyInterval, surveyRetry = 2 * time.Minute, 15 * time.Second
	surveyTimeout               = 10 * time.Second
	// staleFor is how long the last good value of a part stands in for one that cannot be read.
	staleFor = 30 * time.Minute
)

// KeepSurveying takes scan's survey every few minutes, for the facts, until the context ends.
func (w *Watcher) KeepSurveying(ctx context.Context, client *Client, askServers bool) {
	_ = wait.PollUntilContextCancel(ctx, time.Second/10, true, func(context.Context) (bool, error) { return w.Synced(), nil })
	var last lastGood
	for ctx.Err() == nil {
		pause := surveyInterval
		if err := w.survey(ctx, client, Depth{AskServers: askServers, Timeout: surveyTimeout}, &last); err != nil {
			// Another API server may accept our token.
			client.Reconnect()
			pause = surveyRetry
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func (w *Watcher) survey(ctx context.Context, client *Client, depth Depth, last *lastGood) error {
	s, state := &surveyor{Client: client, listVersion: "0", depth: depth}, w.State()
	// The last survey's additions would hide themselves from this one.
	state.Facts = w.assemble(facts.Running{})
	running := s.readRunning(ctx, state)
	if err := ctx.Err(); err != nil {
		return err
	}

	missed := maps.Clone(running.Missed)
	maps.DeleteFunc(missed, func(_ facts.Evidence, why string) bool { return why == facts.Absent })
	unreached, wereDialled := reachedNone(running.Answers)
	stale := last.fillIn(&running, time.Now())
	if len(missed) > 0 && !w.surveyFails.Load() {
		slog.Warn("cannot survey the servers in full", "missed", fmt.Sprint(missed), "stale", fmt.Sprint(stale), "keptFor", staleFor.String())
	}
	if unreached != "" && !last.reachedNone {
		slog.Warn("no API server was reached at its own address, so their certificates are not watched", "cause", unreached)
	}
	last.reachedNone = unreached != ""
	w.surveyFails.Store(len(missed) > 0 || wereDialled)
	w.running.Store(&running)
	w.publishFacts()
	return s.err
}

// reachedNone says why no server showed its certificate, or is empty if one did or none was to be asked.
func reachedNone(answers map[string]*facts.Answer) (cause string, wereDialled bool) {
	for _, name := range slices.Sorted(maps.Keys(answers)) {
		if answers[name].Served != nil {
			return "", false
		}
		cause, wereDialled = answers[name].Failure, wereDialled || answers[name].Address != ""
	}
	return cause, wereDialled
}

// SurveyFails reports whether the last survey missed something, or could reach no server.
func (w *Watcher) SurveyFails() bool { return w.surveyFails.Load() }

// lastGood is what the surveys so far have read.
type lastGood struct {
	running facts.Running
	// readAt is when each part was last read, and servedAt when each server last showed its certificate.
	readAt      map[facts.Evidence]time.Time
	servedAt    map[string]time.Time
	reachedNone bool
}

// surveyParts copy what rests on each kind of evidence.
var surveyParts = map[facts.Evidence]func(to, from *facts.Running){
	facts.Pods: func(to, from *facts.Running) {
		to.Pods, to.Unlabelled, to.Answers = from.Pods, from.Unlabelled, from.Answers
	},
	facts.Nodes:       func(to, from *facts.Running) { to.Unlabelled = from.Unlabelled },
	facts.Addresses:   func(to, from *facts.Running) { to.Answers = from.Answers },
	facts.KubeadmRBAC: func(to, from *facts.Running) { to.Kubeadm.Missing = from.Kubeadm.Missing },
	facts.ProxyConfig: func(to, from *facts.Running) { to.Kubeadm.ProxyServer = from.Kubeadm.ProxyServer },
	facts.Lease:       func(to, from *facts.Running) { to.StalledSince = from.StalledSince },
	facts.Service:     func(to, from *facts.Running) { to.ServiceAddress = from.ServiceAddress },
	facts.RootCA:      func(to, from *facts.Running) { to.RootCAs = from.RootCAs },
	facts.Events:      func(to, from *facts.Running) { to.Expiring, to.ExpiringCAs = from.Expiring, from.ExpiringCAs },
	facts.KubeletSettings: func(to, from *facts.Running) {
		to.Kubeadm.Kubelet, to.Kubeadm.KubeletFault = from.Kubeadm.Kubelet, from.Kubeadm.KubeletFault
		to.Kubeadm.LacksKubeletConfig = from.Kubeadm.LacksKubeletConfig
	},
}

// fillIn gives each part that could not be read its last good value, so that a failed read changes no verdict.
// It returns those parts.
func (l *lastGood) fillIn(running *facts.Running, now time.Time) (stale []facts.Evidence) {
	if l.readAt == nil {
		l.readAt, l.servedAt = map[facts.Evidence]time.Time{}, map[string]time.Time{}
	}
	l.fillInCertificates(running.Answers, now)
	for _, evidence := range slices.Sorted(maps.Keys(surveyParts)) {
		switch why := running.Missed[evidence]; {
		case why == "" || why == facts.Absent:
			l.readAt[evidence] = now
		case now.Sub(l.readAt[evidence]) <= staleFor:
			surveyParts[evidence](running, &l.running)
			delete(running.Missed, evidence)
			stale = append(stale, evidence)
		}
	}
	l.running = *running
	return stale
}

// fillInCertificates leaves token keys out: in a rotation, old ones beside new ones would look like a dispute.
func (l *lastGood) fillInCertificates(answers map[string]*facts.Answer, now time.Time) {
	maps.DeleteFunc(l.servedAt, func(_ string, at time.Time) bool { return now.Sub(at) > staleFor })
	for name, answer := range answers {
		_, isRecent := l.servedAt[name]
		if answer.Served != nil {
			l.servedAt[name] = now
		} else if before := l.running.Answers[name]; isRecent && before != nil {
			answer.Served = before.Served
		}
	}
}

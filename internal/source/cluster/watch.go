package cluster

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/certlatch/certlatch/internal/text"
)

const (
	// Together these bound how long a dead watch can pass for a live one: 40 s.
	roundLength = 30 * time.Second
	listTimeout = 10 * time.Second
	// client-go turns a connection that closes at once into a watch that ends at once, with no error.
	shortestWatch = time.Second

	firstRetry, longestRetry = time.Second, 10 * time.Second
)

// watch follows a few objects, and counts as live only on proof: each round starts with a list that must succeed.
// An informer has no such proof. Behind a balancer with no backend, or after etcd was restored to an older
// revision, it looks healthy and sees nothing.
type watch struct {
	name   string
	source *cache.ListWatch
	// listVersion is "" to read etcd, and "0" to let the API server answer from its cache.
	listVersion string
	sink        sink

	// listed is true from the first list on, and failing from a failure until a watch has stayed open.
	listed, failing atomic.Bool
}

// sink takes what a watch sees.
type sink interface {
	replace(all []runtime.Object)
	put(object runtime.Object)
	remove(object runtime.Object)
}

func (w *watch) isLive() bool { return w.listed.Load() && !w.failing.Load() }

func (w *watch) run(ctx context.Context) {
	for delay := firstRetry; ; {
		err := w.round(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			delay = firstRetry
			continue
		}
		// Only the change of state is logged, because this retries without end.
		wasFailing := w.failing.Swap(true)
		if !wasFailing {
			slog.Warn("cannot watch; serving with the last facts, or none", "watch", w.name, "error", text.Line(err.Error()))
		}
		select {
		case <-time.After(wait.Jitter(delay, 0.2)):
			delay = min(2*delay, longestRetry)
		case <-ctx.Done():
			return
		}
	}
}

func (w *watch) list(ctx context.Context, timeout time.Duration) (items []runtime.Object, version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	list, err := w.source.ListWithContext(ctx, metav1.ListOptions{ResourceVersion: w.listVersion})
	if err != nil {
		return nil, "", err
	}
	items, err = meta.ExtractList(list)
	return items, list.(metav1.ListInterface).GetResourceVersion(), err
}

func (w *watch) round(ctx context.Context) error {
	items, version, err := w.list(ctx, listTimeout)
	if err != nil {
		return err
	}
	w.sink.replace(items)
	w.listed.Store(true)

	ctx, cancel := context.WithTimeout(ctx, roundLength)
	defer cancel()
	events, err := w.source.WatchWithContext(ctx, metav1.ListOptions{ResourceVersion: version})
	if err != nil {
		return err
	}
	defer events.Stop()
	return w.follow(ctx, events)
}

func (w *watch) follow(ctx context.Context, events apiwatch.Interface) error {
	stayedOpen, early := time.After(shortestWatch), errors.New("the watch ended as soon as it began")
	for {
		select {
		case <-stayedOpen:
			early = nil
			wasFailing := w.failing.Swap(false)
			if wasFailing {
				slog.Info("watching again", "watch", w.name)
			}
		case event, open := <-events.ResultChan():
			switch {
			case !open || ctx.Err() != nil:
				return early
			case event.Type == apiwatch.Error && early != nil:
				return apierrors.FromObject(event.Object)
			case event.Type == apiwatch.Error:
				// The next list tells whether anything is wrong.
				return nil
			case event.Type == apiwatch.Deleted:
				w.sink.remove(event.Object)
			case event.Type != apiwatch.Bookmark:
				w.sink.put(event.Object)
			}
		}
	}
}

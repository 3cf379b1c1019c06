package cluster

import (
	"context"
	"log/slog"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/certlatch/certlatch/internal/text"
)

// informer watches a few objects, keeps only a summary S of each, and knows whether it is up to date.
type informer[S any] struct {
	name       string
	store      cache.Store
	controller cache.Controller
	// failing is true from a failed request until the next watch is open.
	failing atomic.Bool
}

// entry is all that reaches the cache. Of the metadata it has only what the informer needs.
type entry[S any] struct {
	metav1.ObjectMeta
	summary S
}

// newInformer calls changed with each new summary, and with the zero S after a deletion.
func newInformer[O any, P interface {
	*O
	metav1.Object
	runtime.Object
}, S any](name string, source *cache.ListWatch, summarize func(P) S, changed func(S)) *informer[S] {
	i := &informer[S]{name: name}
	notify := func(object any) { changed(object.(*entry[S]).summary) }
	i.store, i.controller = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: observed{source, i.observe},
		ObjectType:    P(new(O)),
		Transform: func(object any) (any, error) {
			if whole, ok := object.(P); ok {
				meta := metav1.ObjectMeta{Name: whole.GetName(), ResourceVersion: whole.GetResourceVersion()}
				return &entry[S]{meta, summarize(whole)}, nil
			}
			return object, nil
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    notify,
			UpdateFunc: func(_, object any) { notify(object) },
			DeleteFunc: func(any) { changed(*new(S)) },
		},
	})
	return i
}

func (i *informer[S]) summaries() []S {
	var summaries []S
	for _, object := range i.store.List() {
		summaries = append(summaries, object.(*entry[S]).summary)
	}
	return summaries
}

func (i *informer[S]) run(ctx context.Context) { i.controller.RunWithContext(ctx) }

func (i *informer[S]) hasSynced() bool { return i.controller.HasSynced() }

func (i *informer[S]) isLive() bool { return i.hasSynced() && !i.failing.Load() }

// observe logs only a change of state, because the informer retries without end.
func (i *informer[S]) observe(err error) {
	switch wasFailing := i.failing.Swap(err != nil); {
	case err != nil && !wasFailing:
		slog.Warn("cannot watch; serving with the last facts, or none", "watch", i.name, "error", text.Line(err.Error()))
	case err == nil && wasFailing:
		slog.Info("watching again", "watch", i.name)
	}
}

// observed reports how a source's requests end, which an informer keeps to itself.
type observed struct {
	*cache.ListWatch
	observe func(error)
}

func (o observed) ListWithContext(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	list, err := o.ListWatch.ListWithContext(ctx, options)
	if err != nil && ctx.Err() == nil {
		o.observe(err)
	}
	return list, err
}

func (o observed) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	events, err := o.ListWatch.WatchWithContext(ctx, options)
	if ctx.Err() == nil {
		o.observe(err)
	}
	return events, err
}

// IsWatchListSemanticsUnSupported turns streaming lists off. Older API servers refuse them,
// which would look like a failing watch, and these lists are tiny.
func (observed) IsWatchListSemanticsUnSupported() bool { return true }

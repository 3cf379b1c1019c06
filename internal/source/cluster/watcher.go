package cluster

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Watcher keeps the facts and each guarded object's history current. Reading it makes no API call.
type Watcher struct {
	nodes   []*informer[rule.Node]
	founded *informer[time.Time]
	all     []source
	objects map[rules.Ref]*guarded

	stale chan struct{}
	facts atomic.Pointer[rule.Facts]
}

type source interface {
	run(context.Context)
	hasSynced() bool
	isLive() bool
}

type guarded struct {
	watch   source
	current atomic.Pointer[rules.Object]
	history rule.History
}

// NewWatcher prepares the watches. With a nil client it has none, and knows no facts.
// It calls panicked if reading a guarded object panics.
func NewWatcher(client *Client, refs []rules.Ref, panicked func(value any)) *Watcher {
	w := &Watcher{objects: map[rules.Ref]*guarded{}, stale: make(chan struct{}, 1)}
	for _, ref := range refs {
		w.objects[ref] = &guarded{}
	}
	if client == nil {
		return w
	}

	for _, label := range facts.RoleLabels() {
		withRole := cache.NewFilteredListWatchFromClient(client.Core.RESTClient(), "nodes", "", func(options *metav1.ListOptions) {
			options.LabelSelector = label
		})
		nodes := newInformer("nodes with "+label, withRole, func(node *corev1.Node) rule.Node {
			server, _ := facts.Server(node)
			return server
		}, func(rule.Node) { w.markStale() })
		w.nodes, w.all = append(w.nodes, nodes), append(w.all, nodes)
	}

	// RBAC by resourceNames covers a list or watch only with this selector.
	named := func(resource, namespace, name string) *cache.ListWatch {
		return cache.NewListWatchFromClient(client.Core.RESTClient(), resource, namespace, fields.OneTermEqualSelector("metadata.name", name))
	}
	w.founded = newInformer(facts.ClusterInfo, named("configmaps", metav1.NamespacePublic, facts.ClusterInfo),
		func(info *corev1.ConfigMap) time.Time { return info.CreationTimestamp.Time },
		func(time.Time) { w.markStale() })
	w.all = append(w.all, w.founded)

	for ref, object := range w.objects {
		if byName := named(ref.Resource(), metav1.NamespaceSystem, ref.Name); ref.Kind == rules.KindSecret {
			object.watch = newInformer(ref.Name, byName, surviving(rules.FromSecret, panicked), object.store)
		} else {
			object.watch = newInformer(ref.Name, byName, surviving(rules.FromConfigMap, panicked), object.store)
		}
		w.all = append(w.all, object.watch)
	}
	return w
}

// surviving turns a panic into no object. The handler lets such a write through, so it gets stored,
// and would otherwise crash every replica at every start.
func surviving[T any](read func(T) *rules.Object, panicked func(any)) func(T) *rules.Object {
	return func(object T) *rules.Object {
		defer func() {
			if value := recover(); value != nil {
				panicked(value)
			}
		}()
		return read(object)
	}
}

// Run watches until the context ends. Failed watches are retried.
func (w *Watcher) Run(ctx context.Context) {
	if len(w.all) == 0 {
		return
	}
	var running sync.WaitGroup
	defer running.Wait()
	for _, watch := range w.all {
		running.Go(func() { watch.run(ctx) })
	}

	// Half of the control plane would be worse evidence than none.
	for _, nodes := range w.nodes {
		if !cache.WaitForCacheSync(ctx.Done(), nodes.hasSynced) {
			return
		}
	}
	for {
		w.publishFacts()
		select {
		case <-w.stale:
		case <-ctx.Done():
			return
		}
	}
}

func (w *Watcher) markStale() {
	select {
	case w.stale <- struct{}{}:
	default:
	}
}

func (w *Watcher) publishFacts() {
	var assembler facts.Assembler
	for _, nodes := range w.nodes {
		for _, server := range nodes.summaries() {
			assembler.AddServer(server)
		}
	}
	for _, created := range w.founded.summaries() {
		assembler.AddClusterInfo(metav1.NewTime(created))
	}
	w.facts.Store(new(assembler.Facts()))
}

// Synced reports whether the facts are published and every watch is up to date.
func (w *Watcher) Synced() bool {
	return w.facts.Load() != nil && !slices.ContainsFunc(w.all, func(watch source) bool { return !watch.isLive() })
}

// Guards reports whether the object is one that this webhook was asked to guard.
func (w *Watcher) Guards(ref rules.Ref) bool { return w.objects[ref] != nil }

// Stored returns a guarded object as last seen, or nil.
func (w *Watcher) Stored(ref rules.Ref) *rules.Object { return w.objects[ref].current.Load() }

// Cluster returns what is known around a guarded object.
func (w *Watcher) Cluster(ref rules.Ref) rules.Cluster {
	known := rules.Cluster{History: &w.objects[ref].history, Exists: w.Stored(ref) != nil}
	if facts := w.facts.Load(); facts != nil {
		known.Facts = *facts
	}
	return known
}

// SawStored takes a request's oldObject into the history, but only where no watch does that.
// A watch gives all replicas the same history, and cannot be fed a forged request.
func (w *Watcher) SawStored(stored *rules.Object) {
	if object := w.objects[stored.Ref]; object.watch == nil || !object.watch.isLive() {
		object.remember(stored)
	}
}

func (g *guarded) store(object *rules.Object) {
	g.remember(object)
	g.current.Store(object)
}

func (g *guarded) remember(object *rules.Object) {
	if signing, ok := object.Signing(); ok {
		g.history.Record(signing, time.Now())
	}
}

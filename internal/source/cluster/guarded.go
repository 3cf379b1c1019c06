package cluster

import (
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/certlatch/certlatch/internal/model/configedit"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// guarded is the sink for one guarded object. It keeps a summary, and never the object with its key.
type guarded struct {
	ref      rules.Ref
	observer Observer
	// watch is nil where there is no cluster.
	watch *watch
	// current is the object as the watch last saw it.
	current atomic.Pointer[rules.Object]
	// deleted is the last version of a ConfigMap that is gone.
	deleted atomic.Pointer[rules.Object]
	// replaced is the version before the last edit, with the facts that currentFacts gave then.
	replaced     atomic.Pointer[rules.Replaced]
	currentFacts func() facts.Facts
	edits        configedit.Log

	history facts.History
	mu      sync.Mutex
	// newest is the latest version of a Secret, from the watch or from a request, and seen when it was last shown.
	newest *rules.Object
	seen   time.Time
}

func (g *guarded) replace(all []runtime.Object) {
	if len(all) == 0 {
		g.remove(nil)
		return
	}
	g.put(all[0])
}

func (g *guarded) put(object runtime.Object) {
	// The handler lets through a write that makes it panic. Once stored, that would crash every replica at every start.
	defer func() {
		if value := recover(); value != nil {
			g.observer.Panicked(value)
		}
	}()
	if secret, isSecret := object.(*corev1.Secret); isSecret {
		summary := rules.FromSecret(secret)
		g.current.Store(summary)
		g.sawSecret(summary, time.Now())
		return
	}
	configMap := object.(*corev1.ConfigMap)
	g.setConfigMap(configMap, rules.FromConfigMap(configMap))
}

func (g *guarded) remove(runtime.Object) {
	if g.ref.Kind == rules.KindSecret {
		g.current.Store(nil)
		return
	}
	g.setConfigMap(nil, nil)
}

func (g *guarded) setConfigMap(configMap *corev1.ConfigMap, summary *rules.Object) {
	before := g.current.Swap(summary)
	switch {
	case before != nil && !before.Equal(summary):
		g.replaced.Store(&rules.Replaced{Object: before, Facts: g.currentFacts(), At: time.Now()})
	case before == nil && summary != nil && summary.Written.After(configMap.CreationTimestamp.Time):
		// It was edited before this process first saw it.
		g.replaced.Store(&rules.Replaced{At: summary.Written})
	}
	var textManager string
	if summary != nil {
		textManager = summary.Manager()
		g.deleted.Store(nil)
	} else if before != nil {
		g.deleted.Store(before)
	}
	edit, isEdit := g.edits.Next(configMap, textManager)
	if !isEdit {
		return
	}
	g.observer.ConfigEdited(edit)
	if !before.Equal(summary) {
		g.observer.StoredChange(g.ref)
	}
}

// The watch and the requests show the same versions, and either can be ahead. An older version that still
// comes after this long is not late: etcd was restored.
const longestLag = 10 * time.Second

// sawSecret takes a version that is known to have been stored into the history.
func (g *guarded) sawSecret(secret *rules.Object, now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if isOlder(secret, g.newest) && now.Sub(g.seen) < longestLag {
		rules.Remember(&g.history, nil, secret, now)
		return
	}
	rules.Remember(&g.history, g.newest, secret, now)
	if g.newest != nil && !g.newest.Equal(secret) {
		g.observer.StoredChange(g.ref)
	}
	g.newest, g.seen = secret, now
}

func isOlder(a, b *rules.Object) bool {
	if b == nil {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion)
	return err == nil && order < 0
}

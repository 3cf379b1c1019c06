package cluster

import (
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// summaries is a sink that keeps only a summary S of each object O.
type summaries[O metav1.Object, S any] struct {
	summarize func(O) S
	changed   func()

	mu     sync.Mutex
	byName map[string]S
	listed bool
}

func newSummaries[O metav1.Object, S any](summarize func(O) S, changed func()) *summaries[O, S] {
	return &summaries[O, S]{summarize: summarize, changed: changed, byName: map[string]S{}}
}

// all also reports whether there has been a list, without which no summaries means nothing.
func (s *summaries[O, S]) all() (all []S, listed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.byName)), s.listed
}

func (s *summaries[O, S]) replace(all []runtime.Object) {
	s.edit(func() {
		s.listed = true
		clear(s.byName)
		for _, object := range all {
			s.byName[object.(O).GetName()] = s.summarize(object.(O))
		}
	})
}

func (s *summaries[O, S]) put(object runtime.Object) {
	s.edit(func() { s.byName[object.(O).GetName()] = s.summarize(object.(O)) })
}

func (s *summaries[O, S]) remove(object runtime.Object) {
	s.edit(func() { delete(s.byName, object.(O).GetName()) })
}

func (s *summaries[O, S]) edit(change func()) {
	s.mu.Lock()
	change()
	s.mu.Unlock()
	s.changed()
}

package rules_test

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/pkg/rules"
)

const seeds = 200

// play has the servers ask for names in bursts, some at the same moment, and then rotates the key.
func (m *model) play() error {
	limit := 25 * len(m.servers)
	asked := map[string]*modelServer{}
	for round := range 3 {
		m.now = m.now.Add(m.between(0, 90*time.Second))
		for _, s := range m.servers {
			name := fmt.Sprint("name", round, "-", m.random.IntN(2))
			if s.knowsWildcards && m.random.IntN(4) == 0 {
				name = modelWildcard
			}
			asked[name] = s
			m.after(m.between(0, 40*time.Millisecond), func() { m.ask(s, name) })
		}
		if !m.runUntilQuiet(limit) {
			return fmt.Errorf("round %d does not go quiet", round)
		}
		// A work queue can drop a request that an event overtakes, with or without a webhook. The client then connects again.
		for _, name := range sets.List(sets.KeySet(asked)) {
			m.ask(asked[name], name)
			if !m.runUntilQuiet(limit) {
				return fmt.Errorf("asking for %s again does not go quiet", name)
			}
		}
		for name := range asked {
			for _, s := range m.servers {
				if !s.serving.names.Has(name) {
					return fmt.Errorf("%s never got %s", s.name, name)
				}
			}
		}
	}

	retired, rotating := m.stored.key, m.servers[m.random.IntN(len(m.servers))]
	rotated := m.sign(rotating, rotating.serving.names, nil)
	// A server that is never satisfied signs with the stored key, so it cannot rotate even without a webhook.
	canRotate := m.merge(rotating, m.stored, rotated) == rotated
	m.enqueue(rotating, rotated)
	if !m.runUntilQuiet(limit) {
		return fmt.Errorf("the rotation does not go quiet")
	}
	for _, s := range m.servers {
		if canRotate && s.serving.key == retired {
			return fmt.Errorf("%s still serves the retired key", s.name)
		}
	}
	return m.wronglyDenied
}

func TestEveryRunGoesQuietAndStarvesNoServer(t *testing.T) {
	t.Parallel()
	for seed := range uint64(seeds) {
		if err := newModel(seed, rules.DefaultPolicy()).play(); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func TestTheModelLoopsWithoutTheRules(t *testing.T) {
	t.Parallel()
	policy, looping := rules.DefaultPolicy(), 0
	policy.Mode = rules.Audit
	for seed := range uint64(20) {
		if newModel(seed, policy).play() != nil {
			looping++
		}
	}
	if looping < 10 {
		t.Errorf("only %d of 20 runs loop, so the property shows little", looping)
	}
}

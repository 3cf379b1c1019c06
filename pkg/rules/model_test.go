package rules_test

import (
	"crypto/ecdsa"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

// This file models servers, an API server and two webhook replicas on a simulated clock.
// The certificates and the engine are real.

const modelWildcard = "*.apps.example.com"

// With a server known, a name that none needs may be pruned.
var modelFacts = fixture.Facts("server0")

type modelSecret struct {
	names  sets.Set[string]
	key    *ecdsa.PrivateKey
	secret *corev1.Secret
	object *rules.Object
}

type modelServer struct {
	name string
	ca   *fixture.Pair
	// A server with a work queue keeps only the latest pending Secret. An older one works off all of them.
	hasQueue, knowsWildcards bool
	lag                      time.Duration

	serving *modelSecret
	pending []*modelSecret
	busy    bool
}

type step struct {
	at  time.Time
	run func()
}

type model struct {
	random   *rand.Rand
	policy   rules.Policy
	lifetime time.Duration
	servers  []*modelServer
	replicas [2]facts.History

	now    time.Time
	steps  []step
	stored *modelSecret
	writes int
	// deaf keeps watch events from the servers.
	deaf bool
	// wronglyDenied is the first denial of a server by a rule that must never bind one.
	wronglyDenied error
}

func (m *model) between(low, high time.Duration) time.Duration {
	return low + time.Duration(m.random.Int64N(int64(high-low)))
}

func (m *model) after(delay time.Duration, run func()) {
	at := m.now.Add(delay)
	i, _ := slices.BinarySearchFunc(m.steps, at.Add(1), func(s step, t time.Time) int { return s.at.Compare(t) })
	m.steps = slices.Insert(m.steps, i, step{at, run})
}

// runUntilQuiet returns false if the servers go on writing.
func (m *model) runUntilQuiet(maxWrites int) bool {
	for limit := m.writes + maxWrites; len(m.steps) > 0; {
		if m.writes > limit {
			return false
		}
		next := m.steps[0]
		m.steps, m.now = m.steps[1:], next.at
		next.run()
	}
	return true
}

func (m *model) sign(s *modelServer, names sets.Set[string], key *ecdsa.PrivateKey) *modelSecret {
	return m.issue(s.name, s.ca, names, key, m.lifetime)
}

func (m *model) issue(writer string, ca *fixture.Pair, names sets.Set[string], key *ecdsa.PrivateKey, lifetime time.Duration) *modelSecret {
	if key == nil {
		key = ca.Issue(fixture.Leaf{}).Key
	}
	secret := fixture.WrittenBy(writer, fixture.Serving(ca, fixture.Leaf{Names: sets.List(names), Key: key, NotAfter: m.now.Add(lifetime)}))
	return &modelSecret{names, key, secret, rules.FromSecret(secret)}
}

// merge prefers the incoming Secret, then the one that is there, and signs if neither will do.
func (m *model) merge(s *modelServer, target, incoming *modelSecret) *modelSecret {
	all := target.names.Union(incoming.names)
	for _, candidate := range []*modelSecret{incoming, target} {
		if candidate.names.Equal(all) && (s.knowsWildcards || !all.Has(modelWildcard)) && m.lifetime > 90*fixture.Day {
			return candidate
		}
	}
	return m.sign(s, all, target.key)
}

// ask is a connection for a name. The server signs if it lacks it.
func (m *model) ask(s *modelServer, name string) {
	if !s.serving.names.Has(name) {
		m.enqueue(s, m.sign(s, s.serving.names.Clone().Insert(name), s.serving.key))
	}
}

func (m *model) enqueue(s *modelServer, secret *modelSecret) {
	if s.hasQueue {
		s.pending = nil
	}
	s.pending = append(s.pending, secret)
	m.work(s)
}

func (m *model) work(s *modelServer) {
	if !s.busy && len(s.pending) > 0 {
		next := s.pending[0]
		s.pending, s.busy = s.pending[1:], true
		m.save(s, next, 5)
	}
}

// save reads, merges and writes. The server adopts the result only if that succeeds, and retries only a conflict.
func (m *model) save(s *modelServer, incoming *modelSecret, tries int) {
	read := m.stored
	merged := m.merge(s, read, m.merge(s, s.serving, incoming))
	m.after(m.between(2*time.Millisecond, 30*time.Millisecond), func() {
		switch {
		case merged != read && m.stored != read && tries > 1:
			m.save(s, incoming, tries-1)
			return
		case merged == read, m.stored == read && m.write(s.name, merged):
			s.serving = merged
		}
		s.busy = false
		m.work(s)
	})
}

func (m *model) write(writer string, secret *modelSecret) bool {
	history := &m.replicas[m.random.IntN(len(m.replicas))]
	write := rules.Write{Stored: m.stored.object, Proposed: secret.object, Writer: rules.Writer{Manager: writer}}
	results := rules.Evaluate(m.policy, write, rules.Cluster{Facts: modelFacts, History: history}, m.now)
	for _, result := range results {
		if rule.IsServer(writer) && result.Action == rules.Deny && (result.Rule == "serving-cert-contested" || result.Rule == "serving-san-dropped") {
			m.wronglyDenied = fmt.Errorf("%s: %s", result.Rule, result.Worded().Message)
		}
	}
	if results.Action() == rules.Deny {
		history.RecordRefusal(writer, m.now)
		return false
	}

	m.stored, m.writes = secret, m.writes+1
	for i := range m.replicas {
		m.after(m.between(time.Millisecond, 50*time.Millisecond), func() { rules.Remember(&m.replicas[i], write.Stored, secret.object, m.now) })
	}
	for _, watcher := range m.servers {
		m.after(watcher.lag, func() {
			if !m.deaf {
				m.enqueue(watcher, secret)
			}
		})
	}
	return true
}

func newModel(seed uint64, policy rules.Policy) *model {
	m := &model{random: rand.New(rand.NewPCG(seed, 0)), policy: policy, now: time.Now(), lifetime: 365 * fixture.Day}
	if m.random.IntN(8) == 0 {
		m.lifetime = 60 * fixture.Day
	}
	authorities := []*fixture.Pair{fixture.NewCA("first"), fixture.NewCA("second")}[:1+m.random.IntN(2)]
	for n := range 2 + m.random.IntN(5) {
		version := m.random.IntN(3)
		m.servers = append(m.servers, &modelServer{
			name: fmt.Sprint("k3s-supervisor@server", n), ca: authorities[n%len(authorities)],
			hasQueue: version > 0, knowsWildcards: version > 1, lag: m.between(time.Millisecond, 900*time.Millisecond),
		})
	}
	m.stored = m.sign(m.servers[0], sets.New("kubernetes"), nil)
	for _, s := range m.servers {
		s.serving = m.stored
	}
	return m
}

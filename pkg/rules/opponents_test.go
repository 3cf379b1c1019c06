package rules_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/test/fixture"
)

// The opponents go on for this many rounds unless they are denied.
const opponentRounds = 10

// strip is a reconciler that removes a name which a client keeps asking for. It returns how often it succeeded.
func (m *model) strip() (int, error) {
	const name = "asked.example.com"
	for round := range opponentRounds {
		m.ask(m.servers[round%len(m.servers)], name)
		if !m.runUntilQuiet(25 * len(m.servers)) {
			return round, fmt.Errorf("asking for %s does not go quiet", name)
		}
		stored := m.stored.secret.DeepCopy()
		delete(stored.Annotations, fixture.NameKey(name))
		stripped := &modelSecret{m.stored.names.Clone().Delete(name), m.stored.key, stored, rules.FromSecret(stored)}
		if !m.write("argocd-controller", stripped) {
			return round, nil
		}
		// The real library takes a removal over. This model merges, and so has to be told.
		m.forgetEvents(stripped)
	}
	return opponentRounds, nil
}

// reissue is an issuer that stores a pair of its own, which is due for renewal, whenever servers have replaced the last.
func (m *model) reissue() (int, error) {
	issuer := fixture.NewCA("company-ca")
	for round := range opponentRounds {
		if !m.write("cert-manager", m.issue("cert-manager", issuer, m.stored.names, nil, 60*fixture.Day)) {
			return round, nil
		}
		server := m.servers[round%len(m.servers)]
		m.forgetEvents(m.stored)
		m.now = m.now.Add(m.between(time.Second, 2*time.Minute))
		m.enqueue(server, m.sign(server, m.stored.names, m.stored.key))
		if !m.runUntilQuiet(25 * len(m.servers)) {
			return round, fmt.Errorf("the renewal does not go quiet")
		}
	}
	return opponentRounds, nil
}

// forgetEvents has every server adopt a Secret without writing. The replicas still see it.
func (m *model) forgetEvents(adopted *modelSecret) {
	for _, s := range m.servers {
		s.serving = adopted
	}
	m.deaf = true
	m.runUntilQuiet(0)
	m.deaf = false
}

func TestOpponentsAreStoppedAndNoServerIs(t *testing.T) {
	t.Parallel()
	audit := rules.DefaultPolicy()
	audit.Mode = rules.Audit
	for name, opponent := range map[string]struct {
		play     func(*model) (int, error)
		succeeds int
	}{"a reconciler": {(*model).strip, 1}, "an issuer": {(*model).reissue, 2}} {
		for seed := range uint64(seeds / 4) {
			m := newModel(seed, rules.DefaultPolicy())
			if got, err := opponent.play(m); err != nil || got != opponent.succeeds || m.wronglyDenied != nil {
				t.Errorf("%s, seed %d: it succeeded %d times, want %d: %v, %v", name, seed, got, opponent.succeeds, err, m.wronglyDenied)
			}
		}
		// One server alone cannot loop, so only the opponent is left to go on.
		unguarded := newModel(0, audit)
		unguarded.servers, unguarded.lifetime = unguarded.servers[:1], 365*fixture.Day
		if got, err := opponent.play(unguarded); got != opponentRounds {
			t.Errorf("%s stops after %d rounds without the rules, so the property shows little: %v", name, got, err)
		}
	}
}

package e2e

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

const (
	// No healthy exchange between these few servers stores this many certificates.
	loopProof       = 40
	maxAfterWebhook = 25
)

// replay has lagging servers sign one new name at once.
func replay(libraries ...lab.Library) func(*k3s) {
	return func(k *k3s) {
		for _, library := range libraries {
			k.add(lab.Server{Library: library, Lag: time.Duration(150+80*len(k.servers)) * time.Millisecond})
		}
		for _, server := range k.servers {
			server.WaitUntil(k, func() error { _, err := server.Ask("localhost"); return err })
		}
		time.Sleep(3 * time.Second)
		collisions := 0
		k.collide = func() {
			collisions++
			k.ask(fmt.Sprintf("collide%d.example.com", collisions), k.servers...)
		}
		k.startReplay()
	}
}

// startReplay may take a few tries, because the servers must really collide.
func (k *k3s) startReplay() {
	k.Helper()
	for try := 0; k.ledger.Over(1500*time.Millisecond) < 3 || k.ledger.Over(time.Second) < 2; try++ {
		if try == 10 {
			k.Fatal("the replay loop did not start")
		}
		k.collide()
	}
}

// replayHasEnded watches for a second. It is false for any other kind of loop.
func (k *k3s) replayHasEnded() bool {
	return k.collide != nil && k.ledger.Over(time.Second) == 0
}

// onALiveLoop repeats a step if a replay loop has ended by itself meanwhile, which any of its races can bring about.
func (k *k3s) onALiveLoop(step func() (loopLasted bool)) {
	k.Helper()
	for range 4 {
		loopLasted := step()
		if loopLasted {
			return
		}
		k.Log("the replay loop ended by itself")
	}
	k.Fatal("the replay loop never lasted")
}

// throughoutALoop returns what a scan printed while the loop ran from its start to its end.
func (k *k3s) throughoutALoop(look func() lab.Result) (scanned lab.Result) {
	k.Helper()
	k.onALiveLoop(func() bool {
		scanned = look()
		if k.replayHasEnded() {
			k.startReplay()
			return false
		}
		return true
	})
	return scanned
}

func mismatch(older ...lab.Server) func(*k3s) {
	return func(k *k3s) {
		for _, server := range older {
			k.join(server)
		}
		k.join(lab.Server{Library: lab.Wildcard, SANs: []string{wildcard}})
	}
}

type loop struct {
	name, rule string
	begin      func(*k3s)
	replicas   int
	// restart replaces the webhook, and its history, while the loop runs.
	restart bool
	// watch is how long the loop must stay ended. It is longer than the pause that earns a writer another turn.
	watch time.Duration
}

// This one waits longest, and as a test of its own it starts early.
func TestLoopsStayEndedAfterAPause(t *testing.T) {
	loop{name: "mismatch, v0.3.5 with v0.8.4", rule: "churn", begin: mismatch(lab.Server{Library: lab.Old}), watch: 70 * time.Second}.run(t)
}

func TestLoops(t *testing.T) {
	t.Parallel()
	slow := lab.Server{Library: lab.Queued, Lag: 600 * time.Millisecond}
	for _, test := range []loop{
		{name: "mismatch, v0.7.5 with v0.8.4", rule: "churn", begin: mismatch(lab.Server{Library: lab.Queued})},
		{name: "mismatch, a slow older server, two replicas", rule: "churn", begin: mismatch(lab.Server{Library: lab.Queued}, slow), replicas: 2},
		{name: "mismatch, webhook restarted", rule: "churn", begin: mismatch(lab.Server{Library: lab.Queued}, slow), restart: true},
		{name: "mismatch, two CAs", rule: "churn", begin: mismatch(lab.Server{Library: lab.Queued}, lab.Server{Library: lab.Queued, CA: fixture.NewCA("other-ca")})},
		{name: "lifetime of 60 days", rule: "churn", begin: func(k *k3s) {
			k.join(lab.Server{Library: lab.Queued, LifetimeDays: 60})
			k.join(lab.Server{Library: lab.Wildcard, LifetimeDays: 60})
		}},
		{name: "replay, 2 old servers", rule: "replay", begin: replay(lab.Old, lab.Old)},
		{name: "replay, 3 new servers", rule: "replay", begin: replay(lab.Wildcard, lab.Wildcard, lab.Wildcard)},
		{name: "replay, 4 mixed servers, two replicas", rule: "replay", begin: replay(lab.Old, lab.Queued, lab.Wildcard, lab.Wildcard), replicas: 2},
		{name: "replay, 3 mixed servers, webhook restarted", rule: "replay", begin: replay(lab.Old, lab.Queued, lab.Wildcard), restart: true},
	} {
		t.Run(test.name, test.run)
	}
}

func (test loop) run(t *testing.T) {
	mostlyWaits(t)
	cluster := clusters.Borrow(t)
	release := cluster.Install(t, fmt.Sprint("--set=replicas=", max(test.replicas, 1)))
	switchOff := func() { cluster.Kubectl(t, "label", "namespace", "kube-system", "certlatch.io/bypass=true").Must(t) }
	switchOn := func() { cluster.Kubectl(t, "label", "namespace", "kube-system", "certlatch.io/bypass-").Must(t) }
	if test.restart {
		switchOff, switchOn = func() { release.Kill(t) }, func() { release.Roll(t) }
	}

	switchOff()
	k := newK3s(t, cluster, "k3s-serving")
	test.begin(k)

	var rate float64
	var switchedOn int
	k.onALiveLoop(func() bool {
		rate = k.requireLoop()
		switchOn()
		switchedOn = k.ledger.Count()
		k.ledger.AwaitQuiet(t, 3*time.Second)
		// Only a loop that no rule denied has ended by itself.
		if k.collide != nil && release.Metric(t, "certlatch_findings_total", `action="deny"`) == 0 {
			switchOff()
			return false
		}
		return true
	})
	ended := k.ledger.Count()
	if late := k.ledger.Over(max(test.watch, 7*time.Second)); late != 0 {
		t.Errorf("the loop did not stay ended: %d more certificates", late)
	}
	denied := release.Metric(t, "certlatch_findings_total", `action="deny"`, test.rule)
	t.Logf("MEASURED | %s | %.0f | %d | %.0f", test.name, rate, ended-switchedOn, denied)
	if ended-switchedOn > maxAfterWebhook || denied == 0 {
		t.Fatalf("%d more certificates (at most %d), %v denials by %s", ended-switchedOn, maxAfterWebhook, denied, test.rule)
	}

	k.converge()
	k.teach("new.example.com", k.servers[0])

	// With or without a webhook, v0.3.5 gives a new key up for the stored one at its first event,
	// and a renewal at start can overwrite it before any write. So the server that rotates is repaired first.
	last := k.servers[len(k.servers)-1]
	if last.Library != lab.Wildcard || last.LifetimeDays != 0 {
		last.Library, last.LifetimeDays = lab.Wildcard, 0
		k.restart(last)
		k.converge()
	}
	k.rotate(last)
}

// requireLoop shows that a loop is running, and returns its certificates a second.
func (k *k3s) requireLoop() float64 {
	k.Helper()
	start, before := time.Now(), k.ledger.Count()
	lab.Eventually(k, lab.Patience, func() error {
		if k.replayHasEnded() {
			k.collide()
			return errors.New("the loop ended by itself")
		}
		if stored := k.ledger.Count() - before; stored < loopProof || time.Since(start) < 3*time.Second {
			return fmt.Errorf("no loop without the webhook: %d certificates", stored)
		}
		return nil
	})
	return float64(k.ledger.Count()-before) / time.Since(start).Seconds()
}

func TestARetiredKeyDoesNotWinAfterThePodsRestart(t *testing.T) {
	t.Parallel()
	for _, library := range []lab.Library{lab.Old, lab.Queued, lab.Wildcard} {
		t.Run(string(library), func(t *testing.T) {
			mostlyWaits(t)
			cluster := clusters.Borrow(t)
			release := cluster.Install(t, "--set=replicas=1")
			k := newK3s(t, cluster, "k3s-serving")
			k.joinAll(lab.Wildcard, library)
			away := k.servers[1]
			away.Kill()
			k.servers = k.servers[:1]
			k.rotate(k.servers[0])
			rotated := k.mustLeaf()

			release.Kill(t)
			release.Roll(t)
			k.servers = append(k.servers, away)
			k.restart(away)
			if !sameKey(k.converge(), rotated) {
				t.Error("the retired key is back")
			}
			k.ledger.AwaitQuiet(t, 3*time.Second)
		})
	}
}

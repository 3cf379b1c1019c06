package rules_test

import (
	"crypto/x509"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

// This file walks the serving Secret through writes by servers, people and tools, restores, a CA rotation and
// restarts of the webhook. Writers choose from a few versions, so earlier ones keep coming back.

type secretVersion struct {
	name   string
	ca     *fixture.Pair
	secret *corev1.Secret
	// hasBadName is the one fault that is denied whatever is stored.
	hasBadName bool
}

func secretVersions(now time.Time, authorities ...*fixture.Pair) (versions []secretVersion) {
	for _, ca := range authorities {
		key := ca.Issue(fixture.Leaf{}).Key
		add := func(name string, leaf fixture.Leaf, listed ...string) {
			leaf.Names = fixture.Names(leaf.Names...)
			secret := fixture.Serving(ca, leaf)
			for _, name := range listed {
				secret.Annotations[fixture.NameKey(name)] = name
			}
			name = ca.Cert.Subject.CommonName + ", " + name
			versions = append(versions, secretVersion{name, ca, secret, slices.Contains(listed, "https://lb")})
		}
		add("first", fixture.Leaf{Key: key})
		add("signed again", fixture.Leaf{Key: key})
		add("an older key", fixture.Leaf{NotAfter: now.Add(300*fixture.Day + time.Hour)})
		add("expiring", fixture.Leaf{Key: key, NotAfter: now.Add(10 * fixture.Day)})
		add("expired", fixture.Leaf{Key: key, NotAfter: now.Add(-fixture.Day)})
		add("a SAN is only listed", fixture.Leaf{Key: key}, "master02")
		add("a bad name", fixture.Leaf{Key: key}, "https://lb")
		add("another SAN", fixture.Leaf{Key: key, Names: []string{"192.0.2.11"}})
	}
	return versions
}

type secretWalk struct {
	random   *rand.Rand
	now      time.Time
	versions []secretVersion
	// ca is the cluster's.
	ca      *fixture.Pair
	showsCA bool

	stored   secretVersion
	object   *rules.Object
	revision int
	history  *facts.History
}

func (w *secretWalk) facts() facts.Facts {
	var running facts.Running
	if w.showsCA {
		running.RootCAs = []*x509.Certificate{w.ca.Cert}
	}
	return fixture.Surveyed(fixture.Servers("master01", "master02"), running)
}

func (w *secretWalk) scan(object *rules.Object) rules.Results {
	state := rules.ClusterState{Facts: w.facts(), Objects: []*rules.Object{object}}
	return rules.EvaluateCluster(rules.DefaultPolicy(), state, w.now).Results.On(object.Ref)
}

func (w *secretWalk) review(next *rules.Object, manager string) rules.Results {
	write := rules.Write{Stored: w.object, Proposed: next, Writer: rules.Writer{Manager: manager}}
	return rules.Evaluate(rules.DefaultPolicy(), write, rules.Cluster{Facts: w.facts(), History: w.history}, w.now)
}

func (w *secretWalk) written(version secretVersion, manager string) *rules.Object {
	secret := fixture.WrittenBy(manager, version.secret.DeepCopy())
	w.revision++
	secret.ResourceVersion = fmt.Sprint(w.revision)
	return rules.FromSecret(secret)
}

func (w *secretWalk) store(version secretVersion, object *rules.Object) {
	rules.Remember(w.history, w.object, object, w.now)
	w.stored, w.object = version, object
}

func (w *secretWalk) step() error {
	w.now = w.now.Add(anyOf(w.random, time.Second, time.Second, time.Minute))
	switch w.random.IntN(12) {
	case 0:
		w.showsCA = !w.showsCA
	case 1:
		w.ca = anyOf(w.random, w.versions...).ca
	case 2:
		w.history = &facts.History{}
		rules.Remember(w.history, nil, w.object, w.now)
	}
	next := anyOf(w.random, w.versions...)
	manager := anyOf(w.random, "k3s-supervisor@master01", "k3s-supervisor@master02", "kubectl-replace", "velero")
	object := w.written(next, manager)
	results := w.review(object, manager)
	if err := w.check(next, object, results); err != nil {
		return fmt.Errorf("%s writes (%s) over (%s): %w: %v", manager, next.name, w.stored.name, err, results.Worded())
	}
	isWebhookDown := !rule.IsServer(manager) && w.random.IntN(3) == 0
	if !results.Denies() || isWebhookDown {
		w.store(next, object)
	}
	return nil
}

func (w *secretWalk) check(next secretVersion, object *rules.Object, results rules.Results) error {
	storedChains, nextChains := w.stored.ca == w.ca, next.ca == w.ca
	switch {
	case w.showsCA && nextChains && !storedChains && !next.hasBadName && results.Denies():
		return fmt.Errorf("a foreign certificate is defended")
	case storedChains && !nextChains && len(results) == 0:
		return fmt.Errorf("a foreign certificate passes in silence")
	}

	left := w.scan(object)
	if !endsAFinding(w.scan(w.object), left) {
		return nil
	}
	for _, result := range results {
		// These are findings of their own, which a repair of something else may bring.
		dropsAServedSAN := result.Rule == "serving-san-dropped" && result.Value == "192.0.2.11"
		issuerIsUnproven := result.Rule == "serving-issuer-changed" && (!w.showsCA || !nextChains)
		if !dropsAServedSAN && !issuerIsUnproven && (result.Action == rules.Deny || !hasFinding(left, result)) {
			return fmt.Errorf("a repair draws %s", result.Rule)
		}
	}
	return nil
}

// checkWayOut has a server sign a new key for all SANs, if scan denies what is stored.
func (w *secretWalk) checkWayOut() error {
	if !w.scan(w.object).Denies() {
		return nil
	}
	fresh := rules.FromSecret(fixture.Serving(w.ca, fixture.Leaf{Names: fixture.Names("192.0.2.11", "master02")}))
	if results := w.review(fresh, "k3s-supervisor@master01"); results.Denies() || w.scan(fresh).Denies() {
		return fmt.Errorf("there is no way out of (%s): %v", w.stored.name, results.Worded())
	}
	return nil
}

func TestTheWebhookDefendsOnlyASoundSecret(t *testing.T) {
	t.Parallel()
	now := time.Now()
	versions := secretVersions(now, fixture.NewCA("ours"), fixture.NewCA("theirs"))
	for seed := range uint64(walkSeeds) {
		w := &secretWalk{random: rand.New(rand.NewPCG(seed, 2)), now: now, versions: versions}
		w.ca, w.showsCA, w.history = versions[0].ca, true, &facts.History{}
		w.store(versions[0], w.written(versions[0], "k3s-supervisor@master01"))
		for step := range walkSteps {
			err := w.step()
			if err == nil {
				err = w.checkWayOut()
			}
			if err != nil {
				t.Errorf("seed %d, step %d: %v", seed, step, err)
				break
			}
		}
	}
}

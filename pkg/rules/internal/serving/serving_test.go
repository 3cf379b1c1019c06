package serving_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/ruletest"
)

const (
	server1, server2 = "k3s-supervisor@master01", "deploy@master02"
	wildcard         = "*.apps.example.com"
)

var (
	ca  = fixture.NewCA("k3s-server-ca")
	key = ca.Issue(fixture.Leaf{}).Key
)

// signed returns a freshly signed Secret with the usual key, the usual names and more.
func signed(more ...string) *corev1.Secret {
	return fixture.Serving(ca, fixture.Leaf{Names: fixture.Names(more...), Key: key})
}

func expiringIn(left time.Duration) *corev1.Secret {
	return fixture.Serving(ca, fixture.Leaf{Names: fixture.Names(), Key: key, NotAfter: time.Now().Add(left)})
}

// listing and without change the annotations only, as a person would.
func listing(secret *corev1.Secret, name string) *corev1.Secret {
	secret = secret.DeepCopy()
	secret.Annotations[fixture.NameKey(name)] = name
	return secret
}

func without(secret *corev1.Secret, name string) *corev1.Secret {
	secret = secret.DeepCopy()
	delete(secret.Annotations, fixture.NameKey(name))
	return secret
}

func static(secret *corev1.Secret) *corev1.Secret {
	secret = secret.DeepCopy()
	secret.Annotations["listener.cattle.io/static"] = "true"
	return secret
}

func withData(secret *corev1.Secret, field string, data []byte) *corev1.Secret {
	secret = secret.DeepCopy()
	secret.Data[field] = data
	return secret
}

func mixed(env *rule.Env) {
	servers := fixture.Servers("master01", "master02")
	servers[0].Version, servers[1].Version = "v1.33.13+rke2r1", "v1.33.13+rke2r2"
	env.Facts = facts.NewFacts(servers, fixture.Founded)
}

// write is one row of a rule's table.
type write struct {
	name             string
	stored, proposed *corev1.Secret
	// env changes the default, in which master01 writes, two servers agree on their version, and the history is empty.
	env  func(*rule.Env)
	want rule.Level
	says string
}

func testRule(t *testing.T, id string, writes []write) {
	for _, w := range writes {
		t.Run(w.name, func(t *testing.T) {
			env := rule.Env{Facts: fixture.Facts("master01", "master02"), History: &facts.History{}, Now: time.Now(), Writer: server1}
			if w.env != nil {
				w.env(&env)
			}
			var stored *rules.Object
			if w.stored != nil {
				stored = rules.FromSecret(w.stored)
			}
			ruletest.Expect(t, id, ruletest.Judge(env, stored, rules.FromSecret(w.proposed)), w.want, w.says)
		})
	}
}

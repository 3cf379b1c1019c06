package serving_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/pkg/rules/internal/serving"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestCertChurn(t *testing.T) {
	// loop has master01 store a certificate like this one at each of these seconds ago.
	loop := func(like *corev1.Secret, then func(*rule.Env), secondsAgo ...int) func(*rule.Env) {
		return func(env *rule.Env) {
			signing := serving.SigningOf(serving.Summarize(like, env.Writer))
			for _, ago := range secondsAgo {
				signing.Certificate[0]++
				env.History.Record(signing, env.Now.Add(-time.Duration(ago)*time.Second))
			}
			if then != nil {
				then(env)
			}
		}
	}
	running := func(like *corev1.Secret, then func(*rule.Env)) func(*rule.Env) {
		return loop(like, then, 4, 3, 2, 1, 0)
	}
	refused := func(env *rule.Env) { env.History.RecordRefusal(server1, env.Now.Add(-time.Second)) }
	usual, short, invalid := signed(), expiringIn(60*fixture.Day), listing(signed(), "a b")
	untracked := func(env *rule.Env) {
		env.Writer = ""
		running(usual, nil)(env)
	}
	otherCA := fixture.Serving(fixture.NewCA("k3s-server-ca"), fixture.Leaf{Names: fixture.Names(), Key: key})

	testRule(t, "serving-cert-churn", []write{
		{name: "the sixth", stored: usual, proposed: signed(), env: running(usual, nil), want: rule.Deny, says: "after at least 5 such certificates in a minute. The servers' logs"},
		{name: "the fifth", stored: usual, proposed: signed(), env: loop(usual, nil, 3, 2, 1, 0)},
		{name: "one is over a minute old", stored: usual, proposed: signed(), env: loop(usual, nil, 61, 3, 2, 1, 0)},
		{name: "a new name", stored: usual, proposed: signed("a"), env: running(usual, nil)},
		{name: "a new key", stored: usual, proposed: fixture.Serving(ca, fixture.Leaf{Names: fixture.Names()}), env: running(usual, nil)},
		{name: "another writer's first", stored: usual, proposed: signed(), env: running(usual, func(env *rule.Env) { env.Writer = server2 })},
		{name: "the first under another issuer", stored: usual, proposed: otherCA, env: running(usual, nil)},
		{name: "after a pause", stored: usual, proposed: signed(), env: loop(usual, nil, 10, 9, 8, 7, 6)},
		{name: "refused during the pause", stored: usual, proposed: signed(), env: loop(usual, refused, 10, 9, 8, 7, 6), want: rule.Deny},
		{name: "after a second pause", stored: usual, proposed: signed(), env: loop(usual, nil, 20, 19, 18, 17, 16, 6), want: rule.Deny},
		{name: "a pause after an unbroken run", stored: usual, proposed: signed(), env: loop(usual, nil, 11, 10, 9, 8, 7, 6)},
		{name: "an unknown writer", stored: usual, proposed: signed(), env: untracked, want: rule.Warn, says: "This write signs"},
		{name: "from static", stored: static(usual), proposed: signed(), env: running(usual, nil)},
		{name: "to static", stored: usual, proposed: static(signed()), env: running(usual, nil)},
		{name: "a renewal", stored: short, proposed: signed(), env: running(usual, nil)},
		{name: "the cure for 100 days", stored: expiringIn(100 * fixture.Day), proposed: signed(), env: running(usual, nil)},
		{name: "100 days", stored: expiringIn(100 * fixture.Day), proposed: expiringIn(100 * fixture.Day), env: running(usual, nil), want: rule.Deny, says: "120-day renewal window"},
		{name: "servers that share a field manager", stored: usual, proposed: signed(), want: rule.Warn, says: "A server signs",
			env: func(env *rule.Env) { env.Writer = "k3s-supervisor"; running(usual, nil)(env) }},
		{name: "short lifetime", stored: short, proposed: expiringIn(60 * fixture.Day), env: running(usual, nil), want: rule.Deny, says: "lifetime"},
		{name: "invalid name", stored: invalid, proposed: listing(signed(), "a b"), env: running(invalid, nil), want: rule.Deny, says: `"a b"`},
		{name: "wildcard, versions unknown", stored: signed(wildcard), proposed: signed(wildcard), env: running(signed(wildcard), nil), want: rule.Deny, says: "the wildcard"},
		{name: "wildcard", stored: signed(wildcard), proposed: signed(wildcard), env: running(signed(wildcard), mixed), want: rule.Deny,
			says: "The servers' versions differ: master01 on v1.33.13+rke2r1; master02 on v1.33.13+rke2r2. The likely cause is the wildcard"},
	})
}

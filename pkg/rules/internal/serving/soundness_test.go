package serving_test

import (
	"crypto/x509"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/serving"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

// heldInTurn gives the Secrets rising revisions and remembers them. root is the cluster's CA, or nil if unknown.
func heldInTurn(root *fixture.Pair, writer string, secrets ...*corev1.Secret) func(*rule.Env) {
	return func(env *rule.Env) {
		if root != nil {
			env.Facts = fixture.Surveyed(env.Facts.Servers(), facts.Running{RootCAs: []*x509.Certificate{root.Cert}})
		}
		env.Writer = writer
		var before *serving.Secret
		for i, secret := range secrets {
			secret.ResourceVersion = fmt.Sprint(i + 1)
			after := serving.Summarize(secret, server2)
			serving.Remember(env.History, before, after, env.Now)
			before = after
		}
	}
}

func TestOnlyASoundCertificateIsDefended(t *testing.T) {
	const person = "kubectl-replace"
	theirs := fixture.NewCA("k3s-server-ca")
	own, later := signed(), signed()
	foreign := fixture.Serving(theirs, fixture.Leaf{Names: fixture.Names()})
	expiring := expiringIn(10 * fixture.Day)
	testRule(t, "serving-cert-replay", []write{
		{name: "a server replaces a foreign one", stored: foreign, proposed: own, env: heldInTurn(ca, server1, own, foreign)},
		{name: "a person does", stored: foreign, proposed: own, env: heldInTurn(ca, person, own, foreign)},
		{name: "the cluster's CA is unknown", stored: foreign, proposed: own, env: heldInTurn(nil, server1, own, foreign)},
		{name: "the current one replaces a retired CA's", stored: own, proposed: foreign, env: heldInTurn(theirs, server1, foreign, own)},
		{name: "the foreign one comes back", stored: own, proposed: foreign, env: heldInTurn(ca, server1, own, foreign, own), want: rule.Deny},
		{name: "two CAs take turns", stored: own, proposed: foreign, env: heldInTurn(nil, server1, own, foreign, own, foreign, own), want: rule.Deny},
		{name: "a backup is undone", stored: own, proposed: later, env: heldInTurn(ca, server1, own, later, own)},
		{name: "a late event", stored: later, proposed: own, env: heldInTurn(ca, server1, own, later, own, later), want: rule.Deny},
		{name: "an expiring one is replaced", stored: expiring, proposed: own, env: heldInTurn(ca, person, own, expiring)},
		{name: "and cannot come back", stored: own, proposed: expiring, env: heldInTurn(ca, person, own, expiring, own), want: rule.Deny},
	})

	withTheirSANs := fixture.Serving(theirs, fixture.Leaf{Names: fixture.Names("their-server", "master02")})
	var many []string
	for i := range 100 {
		many = append(many, fmt.Sprint("scanner", i))
	}
	testRule(t, "serving-san-dropped", []write{
		{name: "a foreign one's SANs", stored: withTheirSANs, proposed: own, env: heldInTurn(ca, person)},
		{name: "a sound one's SANs", stored: withTheirSANs, proposed: own, env: heldInTurn(theirs, person), want: rule.Deny, says: "master02 | warn: their-server"},
		{name: "a SAN that is only listed", stored: listing(own, "master02"), proposed: own},
		{name: "bloat is pruned", stored: signed(many...), proposed: own, env: mixed},
	})
	testRule(t, "serving-issuer-changed", []write{
		{name: "to the cluster's CA", stored: foreign, proposed: own, env: heldInTurn(ca, server1)},
		{name: "away from it", stored: own, proposed: foreign, env: heldInTurn(ca, server1), want: rule.Warn, says: "kube-root-ca.crt"},
	})
	testRule(t, "serving-cert-broken", []write{
		{name: "an expired one replaces a foreign one", stored: foreign, proposed: expiringIn(-fixture.Day), env: heldInTurn(ca, server1)},
		{name: "too large to parse", proposed: withData(own, "tls.crt", make([]byte, 1<<20)), want: rule.Deny, says: "384 KiB"},
	})
}

func TestTheDenialOfAnEarlierKeyNamesTheClock(t *testing.T) {
	signedAt := func(clock time.Time) *corev1.Secret {
		start := clock.Add(-time.Hour)
		return fixture.Serving(ca, fixture.Leaf{Names: fixture.Names(), NotBefore: start, NotAfter: start.Add(365 * fixture.Day)})
	}
	now := time.Now()
	testRule(t, "serving-cert-replay", []write{
		{name: "a day behind", stored: signedAt(now), proposed: signedAt(now.Add(-fixture.Day)), want: rule.Deny, says: "clock"},
		{name: "a day behind a month-old one", stored: signedAt(now.Add(-30 * fixture.Day)), proposed: signedAt(now.Add(-fixture.Day))},
	})
}

package serving_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/pkg/rules/internal/serving"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

// version is a stored Secret and the owner of its certificate.
type version struct {
	writer string
	secret *corev1.Secret
}

// after makes writer the one who writes now, after these versions were stored some time ago.
func after(ago time.Duration, writer string, versions ...version) func(*rule.Env) {
	return func(env *rule.Env) {
		env.Writer = writer
		var before *serving.Secret
		for _, v := range versions {
			stored := serving.Summarize(v.secret, v.writer)
			serving.Remember(env.History, before, stored, env.Now.Add(-ago))
			before = stored
		}
	}
}

func TestCertContested(t *testing.T) {
	const issuer = "cert-manager"
	once := []version{{issuer, signed()}, {server1, signed()}}
	twice := append([]version{{issuer, signed()}, {server2, signed()}}, once...)
	stored := signed()
	testRule(t, "serving-cert-contested", []write{
		{name: "the third pair", stored: stored, proposed: signed(), env: after(time.Minute, issuer, twice...), want: rule.Deny, says: "listener.cattle.io/static=true"},
		{name: "the first", stored: stored, proposed: signed(), env: after(0, issuer)},
		{name: "the second", stored: stored, proposed: signed(), env: after(time.Minute, issuer, once...)},
		{name: "long after", stored: stored, proposed: signed(), env: after(11*time.Minute, issuer, twice...)},
		{name: "another writer's first", stored: stored, proposed: signed(), env: after(time.Minute, "kubectl-apply", twice...)},
		{name: "as static", stored: stored, proposed: static(signed()), env: after(time.Minute, issuer, twice...)},
		{name: "over an expired one", stored: expiringIn(-fixture.Day), proposed: signed(), env: after(time.Minute, issuer, twice...)},
		{name: "only an annotation", stored: stored, proposed: listing(stored, "a"), env: after(time.Minute, issuer, twice...)},
		{name: "replaced by itself", stored: stored, proposed: signed(), env: after(time.Minute, issuer, once[0], twice[0], once[0], twice[0])},
		{name: "a server without @node", stored: stored, proposed: signed(),
			env: after(time.Minute, "k3s-supervisor", version{"k3s-supervisor", signed()}, once[1], version{"k3s-supervisor", signed()}, once[1])},
		{name: "an unknown writer", stored: stored, proposed: signed(), env: after(time.Minute, "", version{"", signed()}, once[1], version{"", signed()}, once[1])},
	})
}

func TestCertContestedBindsNoServerWhateverTheHistory(t *testing.T) {
	contested := func(writer string) func(*rule.Env) {
		return func(env *rule.Env) {
			env.Writer = writer
			for range 2 {
				env.History.RecordTakeover(writer, env.Now)
			}
		}
	}
	testRule(t, "serving-cert-contested", []write{
		{name: "a tool", stored: signed(), proposed: signed(), env: contested("cert-manager"), want: rule.Deny},
		{name: "a server", stored: signed(), proposed: signed(), env: contested(server1)},
		{name: "a writer that may be one", stored: signed(), proposed: signed(), env: contested("")},
	})
}

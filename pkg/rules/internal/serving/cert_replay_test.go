package serving_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/internal/serving"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestCertReplay(t *testing.T) {
	earlier, current := signed("a"), signed("a")
	held := func(env *rule.Env) {
		serving.Remember(env.History, nil, serving.Summarize(earlier, server2), env.Now.Add(-2*fixture.Day))
		serving.Remember(env.History, nil, serving.Summarize(current, server2), env.Now)
	}
	testRule(t, "serving-cert-replay", []write{
		{name: "comes back", stored: current, proposed: earlier, env: held, want: rule.Deny, says: "Server master01 (v1.34.3) brings back"},
		{name: "a person restores it", stored: current, proposed: earlier, env: func(env *rule.Env) { held(env); env.Writer = "kubectl-replace" },
			want: rule.Deny, says: "as restoring a backup does"},
		{name: "never stored", stored: current, proposed: signed("a"), env: held},
		{name: "the same certificate", stored: current, proposed: without(current, "a"), env: held},
		{name: "adds a name", stored: signed(), proposed: earlier, env: held},
		{name: "adds a name in another case", stored: signed("A"), proposed: earlier, env: held},
		{name: "over a broken one", stored: withData(current, "tls.key", nil), proposed: earlier, env: held},
		{name: "over an expired one", stored: listing(expiringIn(-fixture.Day), "a"), proposed: earlier, env: held},
		{name: "as static", stored: current, proposed: static(earlier), env: held},
		{name: "to clear static", stored: static(current), proposed: earlier, env: held},
	})
}

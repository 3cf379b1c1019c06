package kubeadm_test

import (
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/ruletest"
)

const local = "apiVersion: kubeadm.k8s.io/v1beta3\nkubernetesVersion: v1.34.3\n"

var (
	founders = fixture.Kubespray("master01")
	shared   = strings.ReplaceAll(founders, "node-master01", "client")
)

// edit is one row of a rule's table. An empty stored text makes it a creation.
type edit struct {
	name, stored, proposed string
	// env changes the default, which is master01 to master03 under the default policy.
	env func(*rule.Env)
	// want and says are as for ruletest.Expect.
	want rule.Level
	says string
}

func nodes(names ...string) func(*rule.Env) {
	return func(env *rule.Env) { env.Facts = fixture.Facts(names...) }
}

func reporting(lists ...string) func(*rule.Env) {
	return func(env *rule.Env) { env.Facts = fixture.Reporting(fixture.Founded, lists...) }
}

func replace(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func testRule(t *testing.T, id string, edits []edit) {
	for _, e := range edits {
		t.Run(e.name, func(t *testing.T) {
			env := rule.Env{Now: time.Now(), Facts: fixture.Facts("master01", "master02", "master03"), Kubeadm: rule.KubeadmPolicy{TrustFoundingNode: true}}
			if e.env != nil {
				e.env(&env)
			}
			var stored *rules.Object
			if e.stored != "" {
				stored = object(e.stored)
			}
			ruletest.Expect(t, id, ruletest.Judge(env, stored, object(e.proposed)), e.want, e.says)
		})
	}
}

func object(text string) *rules.Object { return rules.FromConfigMap(fixture.KubeadmConfig(text)) }

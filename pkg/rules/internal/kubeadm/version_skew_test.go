package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestVersionSkew(t *testing.T) {
	at := func(version string) string { return replace(local, "v1.34.3", version) }
	midUpgrade := func(env *rule.Env) {
		servers := fixture.Servers("a", "b")
		servers[1].Version = "v1.33.0"
		env.Facts = facts.NewFacts(servers, fixture.Founded)
	}
	running := func(tag string) func(*rule.Env) {
		return runningPods(map[string]facts.Pod{kubeadmconfig.APIServer: {Flags: fixture.Pod(nil).Flags, Image: "kube-apiserver:" + tag}})
	}
	testRule(t, "version-skew", []edit{
		{name: "lowered to what runs", stored: at("v1.35.0"), proposed: local, env: running("v1.34.3")},
		{name: "lowered below what runs", stored: at("v1.35.0"), proposed: at("v1.34.1"), env: running("v1.34.3"), want: rule.Warn, says: "lowered"},
		{name: "lowered, and the image has no version", stored: at("v1.35.0"), proposed: local, env: running("latest"), want: rule.Warn, says: "lowered"},
		{name: "raised", stored: local, proposed: at("v1.35.0")},
		{name: "a patch behind", proposed: at("v1.34.1")},
		{name: "lowered", stored: local, proposed: at("v1.34.1"), want: rule.Warn, says: "lowered"},
		{name: "a minor behind", proposed: at("v1.33.9"), want: rule.Warn, says: "older version"},
		{name: "two minors behind", proposed: at("v1.32.9"), want: rule.Warn, says: "refuse"},
		{name: "behind only some", proposed: at("v1.33.0"), env: midUpgrade},
		{name: "no facts", proposed: at("v1.30.0"), env: nodes()},
	})
}

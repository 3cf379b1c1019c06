package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/ruletest"
)

func TestConfigRemoved(t *testing.T) {
	const id = "config-removed"
	configMap := fixture.KubeadmConfig(founders)
	configMap.UID, configMap.Immutable = "first", new(false)
	ruletest.Expect(t, id, ruletest.Judge(rule.Env{}, nil, rules.FromConfigMap(configMap)), "", "")
	configMap.Immutable = new(true)
	ruletest.Expect(t, id, ruletest.Judge(rule.Env{}, nil, rules.FromConfigMap(configMap)), rule.Deny, "immutable: ")
	if results := ruletest.Judge(rule.Env{}, rules.FromConfigMap(configMap), nil); len(results) != 1 || results[0].Value != "first" {
		t.Errorf("a deletion must be tied to the UID: %+v", results)
	}
}

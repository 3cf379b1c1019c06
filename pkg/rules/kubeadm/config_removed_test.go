package kubeadm

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestConfigRemoved(t *testing.T) {
	object := fixture.KubeadmConfig(founders)
	object.UID, object.Immutable = "first", new(false)
	fixture.ExpectFinding(t, configRemoved, nil, Summarize(object), rule.Env{}, "", "")
	object.Immutable = new(true)
	fixture.ExpectFinding(t, configRemoved, nil, Summarize(object), rule.Env{}, rule.Deny, "immutable: kubeadm must rewrite")
	if findings := configRemoved.Delete(Summarize(object), rule.Env{}); len(findings) != 1 || findings[0].Value != "first" {
		t.Errorf("a deletion must be tied to the UID: %+v", findings)
	}
}

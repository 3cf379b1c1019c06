package kubeadm_test

import (
	"fmt"
	"testing"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestRulesOnAnUpgradedConfiguration(t *testing.T) {
	inV1beta3 := func(version string) string { return replace(local, "1.34.3", version) }
	for _, test := range []struct {
		name, stored string
		to           uint
		want         string
	}{
		{"healthy", local, 35, "[]"},
		{"beyond the table", local, 45, "[]"},
		{"v1beta3, which an upgrade on the way converts", inV1beta3("1.35.0"), 37, "[]"},
		{"v1beta3, which the first step cannot read", inV1beta3("1.36.0"), 38, "[deny config-unreadable kubeadm.k8s.io/v1beta3]"},
		{"the same, for a patch", inV1beta3("1.36.0"), 36, "[warn config-unreadable kubeadm.k8s.io/v1beta3 in the next release]"},
		{"a gate that goes", withArgs("1.34.3", "scheduler", "feature-gates=ComponentSLIs=true"), 35, "[deny argument-removed ComponentSLIs]"},
		{"etcd follows", withArgs("1.34.3", "etcd", "discovery=a"), 37, "[deny argument-removed discovery]"},
		{"a mount that goes", withArgs("1.35.0", "controllerManager", "flex-volume-plugin-dir=/f", "cloud-config=/f/a"), 36, "[warn file-not-mounted /f/a]"},
		{"behind the nodes, as stored", inV1beta3("1.33.0"), 35, "[warn version-skew v1.33.0]"},
	} {
		t.Run(test.name, func(t *testing.T) {
			config := kubeadmconfig.Read(test.stored)
			stored, upgraded := kubeadm.Holding(config), kubeadm.Holding(config.UpgradedTo(test.to))
			env := rule.Env{Facts: fixture.Facts("master01")}
			var got []string
			for _, r := range kubeadm.Rules() {
				var findings []rule.Finding
				if r.State != nil {
					findings = r.State(upgraded, env)
				}
				if r.Change != nil {
					findings = append(findings, r.Change(stored, upgraded, env)...)
				}
				for _, finding := range findings {
					got = append(got, fmt.Sprint(finding.Level, " ", r.ID, " ", finding.Value))
				}
			}
			if fmt.Sprint(got) != test.want {
				t.Errorf("got %v, want %s", got, test.want)
			}
		})
	}
}

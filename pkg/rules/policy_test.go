package rules_test

import (
	"strings"
	"testing"

	"github.com/certlatch/certlatch/pkg/rules"
)

var badPolicies = map[string]string{
	"mod: audit":                            `unknown field "mod"`,
	"Mode: audit":                           `unknown field "Mode"`,
	"kubeadm: {sharedfiles: []}":            `unknown field "kubeadm.sharedfiles"`,
	"mode: warn":                            "must be enforce or audit",
	"mode: audit\nmode: enforce":            "already set",
	"mode: audit\n---\nmode: enforce":       "2 YAML documents",
	"rules: {version-skw: warn}":            "no rule version-skw",
	"rules: {version-skew: on}":             "must be deny, warn or off",
	"rules: {version-skew: }":               "must be deny, warn or off",
	"exemptUsers: alice":                    "exemptUsers",
	"exemptUsers: [system:masters]":         "is a group",
	"kubeadm: {sharedFiles: [client.pem]}":  "not an absolute path",
	"serving: {requiredNames: [a]\nmode: x": "not valid YAML",
}

func TestABadPolicyIsRefusedWithItsCause(t *testing.T) {
	for text, cause := range badPolicies {
		if _, err := rules.ParsePolicy([]byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", text, err, cause)
		}
	}
}

func TestAPartialPolicyKeepsTheOtherDefaults(t *testing.T) {
	policy, err := rules.ParsePolicy([]byte("---\nkubeadm: {sharedFiles: [/a]}\nserving:\n"))
	if err != nil || policy.Mode != rules.Enforce || !policy.Kubeadm.TrustFoundingNode {
		t.Errorf("got %+v, %v", policy, err)
	}
}

func FuzzParsePolicy(f *testing.F) {
	for text := range badPolicies {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if policy, err := rules.ParsePolicy(text); err == nil && policy.Mode != rules.Enforce && policy.Mode != rules.Audit {
			t.Errorf("accepted %+v", policy)
		}
	})
}

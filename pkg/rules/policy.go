package rules

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/model/yamlguard"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Mode says whether denials take effect.
type Mode string

// In Audit mode a denial becomes a warning.
const (
	Enforce Mode = "enforce"
	Audit   Mode = "audit"
)

// Policy is the operator's part in a verdict. Start from DefaultPolicy or ParsePolicy.
type Policy struct {
	Mode Mode `json:"mode"`
	// Rules sets the level of all of a rule's findings, by its ID.
	Rules       map[string]rule.Level `json:"rules"`
	ExemptUsers []string              `json:"exemptUsers"`
	Kubeadm     rule.KubeadmPolicy    `json:"kubeadm"`
	Serving     rule.ServingPolicy    `json:"serving"`
}

// DefaultPolicy returns the policy that an empty file gives.
func DefaultPolicy() Policy {
	return Policy{Mode: Enforce, Kubeadm: rule.KubeadmPolicy{TrustFoundingNode: true}}
}

// ParsePolicy reads a policy in YAML or JSON. An unknown key, rule or level is an error.
func ParsePolicy(document []byte) (Policy, error) {
	if err := yamlguard.CheckSingle(string(document)); err != nil {
		return Policy{}, err
	}
	converted, err := yaml.YAMLToJSONStrict(document)
	if err != nil {
		return Policy{}, fmt.Errorf("not valid YAML: %s", yamlguard.Cause(err))
	}
	policy := DefaultPolicy()
	unknown, err := json.UnmarshalStrict(converted, &policy)
	err = errors.Join(append(unknown, err)...)
	if err != nil {
		return Policy{}, errors.New(text.Line(err.Error()))
	}
	return policy, policy.Validate()
}

// Validate reports the first setting that is unknown or could not have the intended effect.
func (p Policy) Validate() error {
	if p.Mode != Enforce && p.Mode != Audit {
		return fmt.Errorf("mode is %s, but must be enforce or audit", text.Show(string(p.Mode)))
	}
	for _, id := range slices.Sorted(maps.Keys(p.Rules)) {
		if _, known := Lookup(id); !known {
			return fmt.Errorf("rules: there is no rule %s; certlatch rules lists them", text.Show(id))
		}
		if level := p.Rules[id]; level != rule.Deny && level != rule.Warn && level != rule.Off {
			return fmt.Errorf("rules: %s is %s, but must be deny, warn or off", id, text.Show(string(level)))
		}
	}
	if slices.Contains(p.ExemptUsers, "system:masters") {
		return errors.New("exemptUsers: system:masters is a group, and holds every server and administrator; list user names")
	}
	for _, file := range p.Kubeadm.SharedFiles {
		if !path.IsAbs(file) {
			return fmt.Errorf("kubeadm.sharedFiles: %s is not an absolute path", text.Show(file))
		}
	}
	return nil
}

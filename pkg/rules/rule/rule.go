// Package rule defines what a rule sees and what it returns.
package rule

import (
	"strings"
	"time"
)

// Level is how grave a finding is.
type Level string

// The levels. Off appears only in a policy.
const (
	Deny Level = "deny"
	Warn Level = "warn"
	Off  Level = "off"
)

// ExpiryNotice is how long before its end a certificate draws a warning.
const ExpiryNotice = 30 * 24 * time.Hour

// Info describes a rule. The reference and `certlatch rules` are made from it.
type Info struct {
	ID string `json:"id"`
	// Levels are those that its findings can have.
	Levels []Level `json:"levels"`
	// Summary is one sentence: when the rule fires.
	Summary string `json:"summary"`
	// Doc says why it matters and what to do, in paragraphs of Markdown.
	Doc string `json:"doc"`
}

// Rule judges objects of type T. Any of its checks may be nil. All must be pure.
type Rule[T any] struct {
	Info
	// State judges one object. A finding that it also gives for the stored object does not block.
	State func(object T, env Env) []Finding
	// Change judges an update.
	Change func(stored, proposed T, env Env) []Finding
	// Delete judges a deletion.
	Delete func(stored T, env Env) []Finding
	// BindsKubeadm keeps a denial standing when kubeadm is the writer.
	BindsKubeadm bool
	// AgainstServers marks denials of writers that cannot add an override.
	AgainstServers bool
}

// WithMessages returns the rules, made to fill in the Message of each finding.
func WithMessages[T any](rules ...Rule[T]) []Rule[T] {
	for i, r := range rules {
		if r.State != nil {
			rules[i].State = func(object T, env Env) []Finding { return withMessages(r.State(object, env)) }
		}
		if r.Change != nil {
			rules[i].Change = func(stored, proposed T, env Env) []Finding { return withMessages(r.Change(stored, proposed, env)) }
		}
		if r.Delete != nil {
			rules[i].Delete = func(stored T, env Env) []Finding { return withMessages(r.Delete(stored, env)) }
		}
	}
	return rules
}

func withMessages(findings []Finding) []Finding {
	for i := range findings {
		findings[i] = findings[i].WithMessage()
	}
	return findings
}

// Env is all that a rule may know besides the object.
type Env struct {
	Facts Facts
	// History is this Secret's. It may be nil.
	History *History
	Now     time.Time
	// Writer is the field manager that makes this write, and User the user, if known.
	Writer, User string
	// Creating is true for a CREATE, and false for an update or for an object that is already stored.
	Creating bool
	// Inspecting is true for an object that is already stored, and false for a write.
	Inspecting bool
	Kubeadm    KubeadmPolicy
	Serving    ServingPolicy
}

// KubeadmPolicy is the kubeadm section of a policy.
type KubeadmPolicy struct {
	// DenyKubeadmWrites denies kubeadm's own writes too, although it cannot roll back.
	DenyKubeadmWrites bool `json:"denyKubeadmWrites"`
	// TrustFoundingNode accepts evidence from the cluster that a node-named file is on every node.
	TrustFoundingNode bool `json:"trustFoundingNode"`
	// SharedFiles are paths, or patterns as for path.Match, known to exist on every control-plane node.
	SharedFiles []string `json:"sharedFiles"`
}

// ServingPolicy is the serving section of a policy.
type ServingPolicy struct {
	// RequiredNames are names that servers need, besides those that their Nodes show.
	RequiredNames []string `json:"requiredNames"`
}

// UnmarshalJSON also reads false as Off, because that is what YAML makes of an unquoted off.
func (l *Level) UnmarshalJSON(data []byte) error {
	*l = Level(strings.Trim(string(data), `"`))
	if string(data) == "false" {
		*l = Off
	}
	return nil
}

// Package rule defines what a rule sees and what it returns.
package rule

import (
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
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
	// Doc is the rule's page: what a finding means, how to confirm it, what not to do, and where the procedure is.
	// It reads as plain text and as Markdown.
	Doc string `json:"doc"`

	// Needs is the evidence without which it cannot judge in full, besides the object itself. While some of it
	// is lacking, the rule's question is not seen.
	Needs []facts.Evidence `json:"-"`
	// RestsOn returns the settings on which a finding at a field depends. In a file, a placeholder in one of them makes
	// the finding uncertain. In a node's report, the finding holds while their values stay, or without RestsOn the whole text.
	RestsOn func(field string, config *kubeadmconfig.Config) []kubeadmconfig.Setting `json:"-"`
	// OutlastsEdits is true if a reported finding rests on no stored setting.
	OutlastsEdits bool `json:"-"`
	// Alert is the one that its warnings feed. Every denial feeds one.
	Alert Alert `json:"-"`
	// BindsKubeadm keeps a denial standing when kubeadm is the writer.
	BindsKubeadm bool `json:"-"`
	// AgainstServers marks denials of writers that cannot add an override.
	AgainstServers bool `json:"-"`
	// Latches is true if the latch keeps kubeadm from storing an etcd pair that it denies.
	Latches bool `json:"-"`
	// LacksFile is true if it denies a file that a node lacks. Two such denials at one field are one problem.
	LacksFile bool `json:"-"`
	// NamesRelease is true if a finding is worth saying again for the target of an upgrade.
	NamesRelease bool `json:"-"`
}

// Alert names a list of rules in the chart's alerts, which make docs fills in.
type Alert string

// The lists.
const (
	// OnReplay and OnChurn are the two kinds of loop, whose denials are routine.
	OnReplay Alert = "replay"
	OnChurn  Alert = "churn"
	OnNode   Alert = "node"
	// OnCredentials is OnNode for a rule that also warns of an expiry, which has an alert of its own.
	OnCredentials  Alert = "credentials"
	OnDisagreement Alert = "disagreement"
)

// Rule judges objects of type T. Any of its checks may be nil. All must be pure.
type Rule[T any] struct {
	Info
	// State judges one object. A finding that it also gives for the stored object does not block.
	State func(object T, env Env) []Finding
	// Change judges an update.
	Change func(stored, proposed T, env Env) []Finding
	// Delete judges a deletion.
	Delete func(stored T, env Env) []Finding
	// Absent judges a cluster that does not have the object.
	Absent func(env Env) []Finding
}

// UnmarshalJSON also reads false as Off, because that is what YAML makes of an unquoted off.
func (l *Level) UnmarshalJSON(data []byte) error {
	*l = Level(strings.Trim(string(data), `"`))
	if string(data) == "false" {
		*l = Off
	}
	return nil
}

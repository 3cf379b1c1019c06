package rule

import (
	"path"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
)

// Finding is one fault. Its rule, Field and Value identify it.
type Finding struct {
	Level Level
	// Field is spelt the same in every API version.
	Field string
	// Value is the offending value. It is compared and hashed, never printed.
	Value string

	// Problem says what is wrong and what would break, in whole sentences. It gives no advice.
	Problem string
	// Plans are the advice, the best first. A finding without any still points at its rule's page.
	Plans []remedy.Plan
	// Files are those on a node that are at fault.
	Files []string
	// Consequence is what it does to an upgrade or a join.
	Consequence Consequence
	// FromMinor is the first release for which the Consequence holds, or zero if it holds for any.
	FromMinor uint
	// OnlyBeforeUpgrade is true if it is worth saying only to someone who is about to upgrade.
	OnlyBeforeUpgrade bool
	// IsRemark is true if, before an upgrade, it is no fault, and only a line under its question.
	IsRemark bool
	// IsTransient is true if a healthy upgrade or join shows the same for a short while.
	IsTransient bool
	// KeyOf is set on a key's finding that is one problem with its certificate's, and is the Field of that one.
	KeyOf string
	// Nodes are those at fault, in a finding that a node reported or that compares servers.
	Nodes []string
	// OnKey is true if the fault is in how the Field is spelt, whatever its value. OnPlaceholder is true if it is
	// that a placeholder gets stored.
	OnKey, OnPlaceholder bool
	// Line is where the configuration's text does not parse, or zero.
	Line int
	// FormerValue is what release 0.1.0 hashed, where that may differ, so that its overrides stay valid.
	FormerValue string
}

// Consequence is a set of the ways in which an upgrade or a join can go wrong.
type Consequence uint8

// The consequences.
const (
	// StopsUpgrade includes an upgrade that reports success and leaves a component that does not work.
	StopsUpgrade Consequence = 1 << iota
	LosesData
	LosesSetting
	StopsJoin
)

// Has reports whether the two sets overlap.
func (c Consequence) Has(other Consequence) bool { return c&other != 0 }

// BlocksUpgrade reports whether nobody should start an upgrade that has these consequences.
func (c Consequence) BlocksUpgrade() bool { return c.Has(StopsUpgrade | LosesData) }

// TiePair makes one problem of the findings on a certificate and on its key, if there are both.
func TiePair(findings []Finding, pair kubeadmconfig.Identity) {
	about := func(file kubeadmconfig.Setting) int {
		return slices.IndexFunc(findings, func(f Finding) bool { return f.Field == file.Field })
	}
	if cert, key := about(pair.Cert), about(pair.Key); cert >= 0 && key >= 0 && cert != key {
		findings[key].KeyOf = pair.Cert.Field
		field := pair.Key.Field[strings.LastIndexAny(pair.Key.Field, ". ")+1:]
		findings[cert].Problem += " The same holds for its key in " + field + ", " + text.Show(path.Base(pair.Key.Value)) + "."
	}
}

// NotChecked is something that could not be judged.
type NotChecked struct {
	// Subject is a node, a file, an object or a rule.
	Subject string `json:"subject"`
	// Reason is a whole sentence that names the subject, and Remedy says what settles it.
	Reason string `json:"reason"`
	Remedy string `json:"remedy"`
	// IsInAnswer is true if a question before an upgrade says the same.
	IsInAnswer bool `json:"-"`
}

// Repair is an edit that ends a finding, and that certlatch fix or the latch can make.
type Repair = remedy.Repair

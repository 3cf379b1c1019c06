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
	// Plans are the ways to end it, the best first. The last must be one that needs no guard.
	Plans []remedy.Plan
	// Files are those on a node that are at fault.
	Files []string
	// StopsUpgrade makes a warning a denial for someone who is about to upgrade.
	StopsUpgrade bool
	// Loses is true if writing the manifests again would take away something that runs.
	Loses bool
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
}

// Repair is an edit that ends a finding, and that certlatch fix or the latch can make.
type Repair = remedy.Repair

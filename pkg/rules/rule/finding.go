package rule

import (
	"path"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
)

// Finding is one fault. Its rule, Field and Value identify it.
type Finding struct {
	Level Level
	// Field is spelt the same in every API version.
	Field string
	// Value is the offending value. It is compared and hashed, never printed.
	Value string

	// Problem says what is wrong and what would break, and Advice what to do, both in whole sentences.
	Problem, Advice string
	// Commands carry the advice out in a shell, one to a line. It is safe to stop after any of them.
	Commands string

	// Proposal holds what the rule would advise storing. The gate turns it into Advice, and takes it away.
	Proposal *Proposal
	// Repair is zero where none is known. PairedRepair is the edit to the other half of a pair, which goes with it.
	Repair, PairedRepair Repair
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

// AdviceAndCommands returns both on one line.
func (f Finding) AdviceAndCommands() string {
	if f.Commands == "" {
		return f.Advice
	}
	return f.Advice + " Run: " + strings.ReplaceAll(f.Commands, "\n", " && ")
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

// Repair is an edit that ends a finding. An empty To removes the value.
type Repair struct {
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
	// Proven is false where the repair is inferred.
	Proven bool `json:"proven"`
}

// Proposal is the candidates for ending a finding, the best first. If the gate passes none, the finding keeps
// its own Advice, which must therefore name no value to store.
type Proposal struct{ Candidates []Candidate }

// Candidate is a configuration that could be stored, and what to say if the gate passes it.
type Candidate struct {
	Config *kubeadmconfig.Config
	// Action completes the sentence "Do not ...", for a candidate that the gate refuses.
	Action               string
	Advice, Commands     string
	Repair, PairedRepair Repair
	// Inferred is true if no report shows that every node has its files.
	Inferred bool
	// WholeFile is true for an upload, which may draw no new finding at all.
	WholeFile bool
}

// Propose returns a Proposal of the candidates, or nil without any.
func Propose(candidates ...Candidate) *Proposal {
	if len(candidates) == 0 {
		return nil
	}
	return &Proposal{candidates}
}

// NotChecked is something that could not be judged.
type NotChecked struct {
	// Subject is a node, a file, an object or a rule.
	Subject string `json:"subject"`
	// Reason is a whole sentence that names the subject, and Remedy says what settles it.
	Reason string `json:"reason"`
	Remedy string `json:"remedy"`
}

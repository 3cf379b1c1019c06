package facts

import (
	"regexp"
	"slices"
)

// Probe is what came of a faulty dry-run write to a guarded object.
type Probe struct {
	// Replies are the API server's warnings and its error.
	Replies []string
	// Suspect is a sentence on why the webhook may be out of reach, from what the cluster shows.
	Suspect string
}

// Each of the webhook's findings, denied or not, has its rule's ID in brackets.
var ourFinding = regexp.MustCompile(`\[(config|serving)-[a-z-]+\] `)

// Answered reports whether the webhook had its say.
func (p *Probe) Answered() bool { return slices.ContainsFunc(p.Replies, ourFinding.MatchString) }

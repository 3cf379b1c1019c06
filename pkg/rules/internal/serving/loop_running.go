package serving

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Observation is what a Secret went through while it was watched.
type Observation struct {
	// Versions start with the one that was stored at the beginning.
	Versions []Version
	Length   time.Duration
}

// Version is one stored state, and how long after the beginning it was seen.
type Version struct {
	*Secret
	After time.Duration
}

const (
	pairsInALoop = 3
	// Servers that join settle sooner than this.
	longestHealthyBurst = 1500 * time.Millisecond
)

// LoopRule returns the rule that needs an Observation, and so runs only in scan.
func LoopRule() rule.Rule[*Observation] { return loopRunning }

var loopRunning = rule.Rule[*Observation]{
	Info: rule.Info{
		ID:      "serving-loop-running",
		Levels:  []rule.Level{rule.Deny},
		Summary: "While scan watches, the serving Secret gets three or more new key pairs without a new SAN.",
		Doc: `The finding gives the rate, the writers and the likely cause. The webhook ends a loop in enforce mode, and scan then
sees none. Servers that join also write in a burst, so only the key pairs since the last new SAN count. A loop that
is slower than one a second needs a longer look:

    certlatch scan --observe 60s`,
	},
	State: func(o *Observation, env rule.Env) []rule.Finding {
		pairs := o.pairsSinceTheLastNewName()
		if !o.isLoop(pairs) {
			return nil
		}
		cause := o.cause(pairs, env)
		rate := float64(len(pairs)-1) / span(pairs).Seconds()
		return []rule.Finding{{
			Level: rule.Deny, Field: certificateField, Value: cause.kind,
			Problem: fmt.Sprintf("%s (%s): %.1f certificates a second, written by %s.",
				o.describeState(pairs), cause.kind, rate, describeWriters(pairs, env.Facts)) + cause.says,
			Plans: cause.plans,
		}}
	},
}

func span(pairs []Version) time.Duration { return pairs[len(pairs)-1].After - pairs[0].After }

// describeState says that a loop has stopped once it has been quiet for longer than it ran.
func (o *Observation) describeState(pairs []Version) string {
	if quiet := o.Length - pairs[len(pairs)-1].After; quiet > span(pairs) {
		return fmt.Sprintf("A loop ran for %s and then stopped", span(pairs).Round(time.Second))
	}
	return "A loop is running"
}

// isLoop is true if the key pairs span half of the observation, or come once a second for longer than a join takes.
func (o *Observation) isLoop(pairs []Version) bool {
	if len(pairs) < pairsInALoop {
		return false
	}
	if span(pairs) >= o.Length/2 {
		return true
	}
	start := 0
	for i := 1; i < len(pairs); i++ {
		if pairs[i].After-pairs[i-1].After > time.Second {
			start = i
		}
		if pairs[i].After-pairs[start].After >= longestHealthyBurst {
			return true
		}
	}
	return false
}

func (o *Observation) pairsSinceTheLastNewName() []Version {
	var pairs []Version
	known := sets.New[string]()
	for i, version := range o.Versions {
		switch {
		case !known.HasAll(version.names...):
			known.Insert(version.names...)
			pairs = nil
		case i > 0 && version.loads() && !version.SamePair(o.Versions[i-1].Secret):
			pairs = append(pairs, version)
		}
	}
	return pairs
}

func (o *Observation) cause(pairs []Version, env rule.Env) cause {
	certificates := sets.New[facts.Digest]()
	for _, pair := range pairs {
		if writer := pair.signing.Writer; writer != "" && !rule.IsServer(writer) {
			says := " " + text.Show(writer) + " keeps storing its own key pair, and servers keep replacing it."
			return cause{"flapping key", says, remedy.FirstOf(remedy.Static)}
		}
		certificates.Insert(pair.signing.Certificate)
	}
	if name, found := o.flappingName(); found {
		says := " Something keeps removing the SAN " + text.Show(name) +
			", and a server keeps putting it back because a client asks for it. " +
			"A removal leaves no trace in managedFields, but the usual cause is a tool that reconciles this Secret."
		return cause{"flapping name", says, remedy.FirstOf(remedy.OtherWriter)}
	}
	// A server that signs without end also makes the others write the odd earlier certificate back.
	resigning := resigningCause(pairs[len(pairs)-1].Secret, env)
	returning := len(pairs) - certificates.Len()
	if returning > certificates.Len() || returning > 0 && resigning.kind == unknownKind {
		says := " Watch events lag, so the servers keep writing earlier certificates back."
		return cause{"replay", says, remedy.FirstOf(remedy.Replays)}
	}
	return resigning
}

// flappingName returns a name that came back in a new certificate at least twice.
func (o *Observation) flappingName() (string, bool) {
	returns := map[string]int{}
	for i := 1; i < len(o.Versions); i++ {
		for _, name := range o.Versions[i].names {
			if !o.Versions[i-1].Lists(name) {
				returns[name]++
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(returns)) {
		if returns[name] >= 2 {
			return name, true
		}
	}
	return "", false
}

func describeWriters(pairs []Version, known facts.Facts) string {
	writers := sets.New[string]()
	for _, pair := range pairs {
		switch manager := pair.signing.Writer; {
		case rule.IsServer(manager):
			writers.Insert(describeServer(manager, known))
		case manager == "":
			writers.Insert("an unknown writer")
		default:
			writers.Insert(text.Show(manager))
		}
	}
	return strings.Join(sets.List(writers), " and ")
}

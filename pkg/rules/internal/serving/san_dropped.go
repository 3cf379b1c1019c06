package serving

import (
	"fmt"
	"time"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const putBackWindow = 24 * time.Hour

var sanDropped = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-san-dropped",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "A name is removed, or the certificate loses a name that the annotations still list.",
		Doc: `A server puts back each name that it needs, and clients fail in between. It needs the kubernetes names, localhost,
127.0.0.1, ::1, the first Service address, each server's name, addresses, --advertise-address, --node-external-ip
and --tls-san, and serving.requiredNames.

Dropping any other name warns, so that dead names can be pruned, but is denied while the servers' versions differ or
no server is known. So is a second try by a person or a tool, within a day, after a server put the name back.
On a static certificate the rule only warns. Removing an invalid name, or a wildcard that no
server needs, cures a loop and always passes. A name that a wildcard covers is not lost.`,
	},
	Change: func(stored, proposed *Secret, env rule.Env) []rule.Finding {
		lost := lostNames(stored, proposed)
		if len(lost) == 0 {
			return nil
		}
		needed, mixed := neededNames(env), mixedVersions(env.Facts)

		var findings []rule.Finding
		for _, loss := range lost {
			need := needed.reasonFor(loss.name, env.Facts)
			if isWildcard(loss.name) && need == "" && loss.field == namesField {
				continue
			}
			level, rest, advice := rule.Deny, "", remedy.Step(remedy.Keep{What: "the name"})
			switch {
			case stored.static || proposed.static:
				level, rest, advice = rule.Warn, "and servers do not add names to a static certificate.", remedy.CheckClients
			case need != "":
				rest = "but " + need + ", so clients would fail until a server puts it back."
			case env.WriterIsNoServer() && env.History.PutBack(hostname.Canonical(loss.name), env.Now.Add(-putBackWindow)):
				rest = "but it was dropped in the last day and a server put it back, so something uses it."
				advice = remedy.OtherWriter
			case mixed != "":
				rest, advice = "while the servers' versions differ ("+mixed+"), and one may put it back.", remedy.Keep{What: "it until the upgrade is done"}
			case len(env.Facts.Servers()) == 0:
				rest = "and no server is known, so nothing shows that it is unused."
			default:
				level, rest, advice = rule.Warn, "and no server needs it.", remedy.CheckClients
			}
			findings = append(findings, rule.Finding{
				Level: level, Field: loss.field, Value: hostname.Canonical(loss.name),
				Problem: fmt.Sprintf("%s drops %s, %s", describeWriter(env), text.Show(loss.name), rest), Plans: remedy.FirstOf(advice),
			})
		}
		return findings
	},
}

type loss struct{ name, field string }

func lostNames(stored, proposed *Secret) []loss {
	var lost []loss
	listed := newNameSet(proposed.names)
	for _, name := range stored.names {
		switch {
		case stored.invalid(name):
		case !listed.covers(name):
			lost = append(lost, loss{name, namesField})
		case stored.certificate != nil && proposed.certificate != nil &&
			!proposed.certificate.names.covers(name) && stored.certificate.names.covers(name):
			lost = append(lost, loss{name, certificateField})
		}
	}
	return lost
}

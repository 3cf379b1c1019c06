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
		Summary: "A SAN is removed from the annotations, or the certificate loses one that they still list.",
		Doc: `A server puts back each SAN that it needs, and clients fail in between. This lists them, with the reasons:

    certlatch scan --names

Dropping any other SAN warns, but is denied while the servers' versions differ or no server is known. So is a second
try within a day, after a server put it back. On a static certificate the rule only warns. A repair passes, as when
the SAN is invalid or the stored certificate is foreign.`,
	},
	Change: func(stored, proposed *Secret, env rule.Env) []rule.Finding {
		lost := lostNames(stored, proposed)
		if len(lost) == 0 {
			return nil
		}
		drop := dropping{
			env: env, needed: neededNames(env), mixedVersions: mixedVersions(env.Facts),
			isStatic:         stored.static || proposed.static,
			endsBloat:        len(stored.names) > maxHealthyNames && len(proposed.names) <= maxHealthyNames,
			replacesUnusable: !stored.usableAt(env.Now) && proposed.usableAt(env.Now) || restoresTrust(stored, proposed, env),
		}
		var findings []rule.Finding
		for _, loss := range lost {
			level, reason, advice := drop.judge(loss)
			if level == "" {
				continue
			}
			findings = append(findings, rule.Finding{
				Level: level, Field: loss.field, Value: hostname.Canonical(loss.name),
				Problem: fmt.Sprintf("%s drops %s, %s", describeWriter(env), text.Show(loss.name), reason),
				Plans:   remedy.FirstOf(advice),
			})
		}
		return findings
	},
}

// dropping is what is known of a write that drops SANs.
type dropping struct {
	env           rule.Env
	needed        needs
	mixedVersions string
	isStatic      bool
	// endsBloat is true if it ends serving-san-bloat.
	endsBloat bool
	// replacesUnusable is true if clients refuse the stored certificate, so that none of its SANs works now.
	replacesUnusable bool
}

// judge returns the level of one loss, the end of its sentence and the advice. The level is empty if it passes.
func (d dropping) judge(lost loss) (level rule.Level, reason string, advice remedy.Step) {
	name, keep := hostname.Canonical(lost.name), remedy.Keep{What: "the SAN"}
	need := d.needed.reasonFor(name, d.env.Facts)
	switch {
	case isWildcard(name) && need == "" && lost.field == namesField:
		return "", "", nil
	case d.replacesUnusable && !d.needed[name].mustBeSigned:
		return "", "", nil
	case d.isStatic:
		return rule.Warn, "and servers do not add SANs to a static certificate.", remedy.CheckClients
	case d.replacesUnusable:
		return rule.Warn, "but " + need + ", so clients fail until a server puts it back.", keep
	case need != "":
		return rule.Deny, "but " + need + ", so clients would fail until a server puts it back.", keep
	case d.env.WriterIsNoServer() && d.env.History.PutBack(name, d.env.Now.Add(-putBackWindow)):
		return rule.Deny, "but it was dropped in the last day and a server put it back, so something uses it.", remedy.OtherWriter
	case d.endsBloat && len(d.env.Facts.Servers()) == 0:
		return rule.Warn, noServerIsKnown, remedy.CheckClients
	case d.endsBloat:
		return "", "", nil
	case d.mixedVersions != "":
		reason = "while the servers' versions differ (" + d.mixedVersions + "), and one may put it back."
		return rule.Deny, reason, remedy.Keep{What: "it until all servers run one version"}
	case len(d.env.Facts.Servers()) == 0:
		return rule.Deny, noServerIsKnown, keep
	}
	return rule.Warn, "and no server needs it.", remedy.CheckClients
}

const noServerIsKnown = "and no server is known, so nothing shows that it is unused."

type loss struct{ name, field string }

// lostNames leaves out a SAN that the stored certificate lacks, because no client can be using it.
func lostNames(stored, proposed *Secret) []loss {
	var lost []loss
	listed := newNameSet(proposed.names)
	for _, name := range stored.names {
		var field string
		switch {
		case !listed.covers(name):
			field = namesField
		case stored.certificate != nil && proposed.certificate != nil && !proposed.certificate.names.covers(name):
			field = certificateField
		default:
			continue
		}
		if !stored.invalid(name) && (stored.certificate == nil || stored.certificate.names.covers(name)) {
			lost = append(lost, loss{name, field})
		}
	}
	return lost
}

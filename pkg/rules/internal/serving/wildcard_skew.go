package serving

import (
	"slices"

	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var wildcardSkew = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-wildcard-skew",
		Levels:  []rule.Level{rule.Warn},
		Summary: "The Secret has a wildcard while the servers' versions differ, or lacks one that is a server's --tls-san.",
		Doc: `Servers with dynamiclistener v0.7.5 or older cannot record a wildcard, and re-sign on every event. They also leave
out a wildcard --tls-san of their own. The first server that is upgraded then adds it, and the rest loop until they
are upgraded too. Take the wildcard out of the configuration until all servers are new.

RKE2 records wildcards from 1.33.13+rke2r2, 1.34.10, 1.35.7 and 1.36.3, and k3s from 1.34.10 and 1.36.3.`,
		Needs: []facts.Evidence{facts.Nodes},
	},
	State: func(secret *Secret, env rule.Env) []rule.Finding {
		if allRecordWildcards(env.Facts) {
			return nil
		}
		i := slices.IndexFunc(secret.names, isWildcard)
		if i < 0 || mixedVersions(env.Facts) == "" {
			return dormantWildcards(secret, env.Facts)
		}
		return []rule.Finding{{
			Level: rule.Warn, Field: namesField, Value: secret.names[i],
			Problem: "The wildcard SAN " + text.Show(secret.names[i]) + " can make older servers sign a new certificate many times a second, which floods the datastore." +
				versionNote(env.Facts),
			Plans: remedy.FirstOf(remedy.OneVersion),
		}}
	},
}

func allRecordWildcards(known facts.Facts) bool {
	return !slices.ContainsFunc(known.Servers(), func(server facts.Server) bool { return !releases.RecordsWildcards(server.Version) })
}

func dormantWildcards(secret *Secret, known facts.Facts) []rule.Finding {
	if len(known.Servers()) < 2 || secret.static {
		return nil
	}
	var findings []rule.Finding
	listed := newNameSet(secret.names)
	for _, server := range known.Servers() {
		for _, name := range server.TLSSANs {
			if !isWildcard(name) || !recordable(name) || listed.covers(name) {
				continue
			}
			listed.add(name)
			findings = append(findings, rule.Finding{
				Level: rule.Warn, Field: namesField, Value: name,
				Problem: text.Show(server.Name) + " has the --tls-san " + text.Show(name) +
					", which the Secret lacks, probably because these servers cannot record a wildcard. " +
					"The first server that is upgraded will add it, and the others will then re-sign without end.",
				Plans: remedy.FirstOf(remedy.K3sUpgrade),
			})
		}
	}
	return findings
}

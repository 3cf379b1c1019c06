package serving

import (
	"time"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Remember takes a stored version into a history. before is the version that it replaced, or nil if that is unknown.
func Remember(history *facts.History, before, after *Secret, now time.Time) {
	if before != nil && after.signing.Revision != 0 && after.signing.Revision < before.signing.Revision {
		history.ForgetAfter(after.signing.Revision)
	}
	if after.loads() {
		history.Record(after.signing, now)
	}
	if before == nil || before.Equal(after) {
		return
	}
	if before.loads() && after.loads() && before.signing.Issuer != after.signing.Issuer {
		history.RecordIssuerChange(now)
	}
	for _, name := range before.names {
		if !after.Lists(name) {
			history.RecordDrop(hostname.Canonical(name), now)
		}
	}

	// A server signs whenever it adds a name. Without a new key pair, the certificate's owner is an earlier writer.
	if before.SamePair(after) || !rule.IsServer(after.signing.Writer) {
		return
	}
	for _, name := range after.names {
		if !before.Lists(name) {
			history.RecordAddition(hostname.Canonical(name))
		}
	}
	if writer := before.signing.Writer; writer != "" && !rule.IsServer(writer) {
		history.RecordTakeover(writer, now)
	}
}

package serving

import (
	"encoding/hex"
	"fmt"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const issuerChangedID = "serving-issuer-changed"

var issuerChanged = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      issuerChangedID,
		Levels:  []rule.Level{rule.Warn},
		Summary: "Another CA signed the certificate, or it does not chain to kube-root-ca.crt.",
		Doc: `That is expected during a CA rotation. At any other time it means that one server has other CA files, or that
the Secret came from another cluster.`,
		Needs: []facts.Evidence{facts.RootCA},
	},
	State: untrustedIssuer,
	Change: func(stored, proposed *Secret, env rule.Env) []rule.Finding {
		if stored.certificate == nil || proposed.certificate == nil || stored.signing.Issuer == proposed.signing.Issuer {
			return nil
		}
		proposedTrust := trustIn(proposed, env)
		if proposedTrust == trusted && isRepair(stored, proposed, env) {
			return nil
		}
		issuer := text.Show(proposed.certificate.issuer)
		if proposed.certificate.issuer == stored.certificate.issuer {
			issuer = "another CA of the same name"
		}
		problem := fmt.Sprintf("%s changes the issuer from %s to %s.", describeWriter(env), text.Show(stored.certificate.issuer), issuer)
		if proposedTrust == untrusted && !proposed.static {
			problem += " The new certificate " + notTrusted
		}
		return []rule.Finding{{
			Level: rule.Warn, Field: certificateField, Value: hex.EncodeToString(proposed.signing.Issuer[:]),
			Problem: problem, Plans: remedy.FirstOf(remedy.CheckTheCAs),
		}}
	},
}

const notTrusted = "does not chain to kube-root-ca.crt, so pods and agents refuse it."

func untrustedIssuer(secret *Secret, env rule.Env) []rule.Finding {
	if !env.Inspecting || secret.static || trustIn(secret, env) != untrusted {
		return nil
	}
	return []rule.Finding{{
		Level: rule.Warn, Field: certificateField, Value: hex.EncodeToString(secret.signing.Issuer[:]),
		Problem: "The certificate " + notTrusted, Plans: remedy.FirstOf(remedy.CheckTheCAs),
	}}
}

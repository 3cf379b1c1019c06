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
		Doc: `That is expected during a CA rotation. Otherwise one server has other CA files, or the Secret came from another
cluster's backup. Do not change the CA to fit the Secret. A server that starts with a sound cached certificate
stores it again, and the webhook lets that through. Failing that, rotate the certificates:

- k3s, Rotating Client and Server Certificates: https://docs.k3s.io/cli/certificate#rotating-client-and-server-certificates
- RKE2, Rotating Client and Server Certificates Manually: https://docs.rke2.io/security/certificates#rotating-client-and-server-certificates-manually`,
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
		problem := fmt.Sprintf("%s changes the issuer from %s to %s.",
			describeWriter(env), text.Show(stored.certificate.issuer), issuer)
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

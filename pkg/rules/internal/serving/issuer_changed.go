package serving

import (
	"crypto/x509"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var issuerChanged = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-issuer-changed",
		Levels:  []rule.Level{rule.Warn},
		Summary: "Another CA signed the certificate, or it does not chain to kube-root-ca.crt.",
		Doc: `That is expected during a CA rotation. At any other time it means that one server has other CA files, or that
the Secret came from another cluster.`,
	},
	State: func(secret *Secret, env rule.Env) []rule.Finding {
		roots := env.Facts.Running().RootCAs
		if !env.Inspecting || secret.static || roots == nil {
			return nil
		}
		certificates, _ := x509.ParseCertificates(slices.Concat(secret.chain...))
		if len(certificates) == 0 || chain.LeadsTo(certificates, roots, env.Now) {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Warn, Field: certificateField, Value: hex.EncodeToString(secret.signing.Issuer[:]),
			Problem: "The certificate does not chain to kube-root-ca.crt, so pods and agents refuse it.", Plans: remedy.FirstOf(remedy.CheckTheCAs),
		}}
	},
	Change: func(stored, proposed *Secret, env rule.Env) []rule.Finding {
		if stored.certificate == nil || proposed.certificate == nil || stored.signing.Issuer == proposed.signing.Issuer {
			return nil
		}
		issuer := text.Show(proposed.certificate.issuer)
		if proposed.certificate.issuer == stored.certificate.issuer {
			issuer = "another CA of the same name"
		}
		return []rule.Finding{{
			Level: rule.Warn, Field: certificateField, Value: hex.EncodeToString(proposed.signing.Issuer[:]),
			Problem: fmt.Sprintf("%s changes the issuer from %s to %s.",
				describeWriter(env), text.Show(stored.certificate.issuer), issuer),
			Plans: remedy.FirstOf(remedy.CheckTheCAs),
		}}
	},
}

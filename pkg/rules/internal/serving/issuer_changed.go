package serving

import (
	"encoding/hex"
	"fmt"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var issuerChanged = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-issuer-changed",
		Levels:  []rule.Level{rule.Warn},
		Summary: "Another CA signed the certificate.",
		Doc: `That is expected during a CA rotation. At any other time it means that one server has other CA files, or that
the Secret came from another cluster.`,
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
			Advice: "Unless this is a CA rotation, compare the servers' CA files.",
		}}
	},
}

package serving

import (
	"fmt"

	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const maxHealthyNames = 100

var sanBloat = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-san-bloat",
		Levels:  []rule.Level{rule.Warn},
		Summary: "The Secret lists more than 100 SANs.",
		Doc: `Without --tls-san-security, a server adds every name that a client asks for, until the certificate is too large for
some clients. This says which SANs are needed, and prints the command that prunes the others:

    certlatch scan --names`,
	},
	State: func(secret *Secret, _ rule.Env) []rule.Finding {
		if len(secret.names) <= maxHealthyNames {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Warn, Field: namesField,
			Problem: fmt.Sprintf("The Secret lists %d SANs, and some clients refuse a large certificate.", len(secret.names)),
			Plans:   remedy.FirstOf(remedy.Pruning),
		}}
	},
}

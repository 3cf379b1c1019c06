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
		Summary: "It holds more than 100 names.",
		Doc: `A server that does not filter adds every name that a client asks for, a port scanner's too, until the certificate
is too large for some clients.`,
	},
	State: func(secret *Secret, _ rule.Env) []rule.Finding {
		if len(secret.names) <= maxHealthyNames {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Warn, Field: namesField,
			Problem: fmt.Sprintf("It lists %d names, and some clients refuse a large certificate.", len(secret.names)),
			Plans:   remedy.FirstOf(remedy.Pruning),
		}}
	},
}

package serving

import "github.com/certlatch/certlatch/pkg/rules/facts"

func SigningOf(secret *Secret) facts.Signing { return secret.signing }

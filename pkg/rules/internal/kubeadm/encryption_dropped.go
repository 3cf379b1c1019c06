package kubeadm

import (
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var encryptionDropped = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "encryption-dropped",
		Levels:  []rule.Level{rule.Deny},
		Summary: "The API server loses encryption-provider-config.",
		Doc: `The next API server that kubeadm writes could not read any Secret that was stored encrypted. The usual causes are
a conversion to another API version, and the upload of a stale file. Another path is fine.

To turn encryption off, first rewrite every encrypted object with the identity provider in front. Then use the override.`,
	},
	Change: change(func(stored, proposed *kubeadmconfig.Config, _ rule.Env) []rule.Finding {
		const flag = "encryption-provider-config"
		was, _ := stored.APIServer.Last(flag)
		if now, _ := proposed.APIServer.Last(flag); was.Value == "" || now.Value != "" {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: was.Field, Value: was.Value,
			Problem: "It is removed, so after the next upgrade the API servers could not read what was stored encrypted.",
			Plans:   remedy.FirstOf(remedy.Keep{What: text.Show(was.Value)}),
		}}
	}),
}

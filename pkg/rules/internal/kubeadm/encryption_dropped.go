package kubeadm

import (
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var encryptionDropped = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "encryption-dropped",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "The API server loses encryption-provider-config.",
		Doc: `The next API server that kubeadm writes could not read any Secret that was stored encrypted. The usual causes
are a conversion to another API version, and the upload of a stale file. If no API server runs with the
argument, the rule only warns. Do not override it before all data is decrypted:

- Decrypt all data: https://kubernetes.io/docs/tasks/administer-cluster/decrypt-data/#decrypting-all-data`,
	},
	Change: change(func(stored, proposed *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		was, _ := stored.APIServer.Last(encryptionFlag)
		now, _ := proposed.APIServer.Last(encryptionFlag)
		if was.Value == "" || now.Value != "" {
			return nil
		}
		finding := rule.Finding{
			Level: rule.Deny, Field: was.Field, Value: was.Value, Consequence: rule.LosesData,
			Problem: "It is removed, so after the next upgrade the API servers could not read what was stored encrypted.",
			Plans:   remedy.FirstOf(remedy.Keep{What: text.Show(was.Value)}),
		}
		if neverEncrypted(env) {
			finding.Level, finding.Consequence = rule.Warn, 0
			finding.Problem = "It is removed. No API server is known to run with it, " +
				"but if one ever did, what it encrypted would be unreadable after the next upgrade."
			finding.Plans = remedy.FirstOf(remedy.Keep{What: "it if any Secret is stored encrypted"})
		}
		return []rule.Finding{finding}
	}),
}

const encryptionFlag = "encryption-provider-config"

// neverEncrypted reports whether the argument seems to have reached no API server.
func neverEncrypted(env rule.Env) bool {
	encrypts := func(pod facts.Pod) bool { return pod.Flags.Last(encryptionFlag) != "" }
	reportsKeys := func(server facts.Server) bool {
		keys := server.KeysAt(env.Now)
		return keys != nil && len(keys.Encryption) > 0
	}
	if anyAPIServer(env.Facts, encrypts) || slices.ContainsFunc(env.Facts.ControlPlane(), reportsKeys) {
		return false
	}
	isPlain := func(pod facts.Pod) bool { return !encrypts(pod) }
	return mayTakeBack(env, isPlain) || allRun(kubeadmconfig.APIServer, env.Facts, facts.Pod.Exists)
}

package kubeadm

import (
	"cmp"
	"path"
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const tokenKeyFlag = "service-account-key-file"

// signingKeyDropped warns if an edit takes away the file with the public half of the key that nodes report they sign with.
func signingKeyDropped(stored, proposed *kubeadmconfig.Config, env rule.Env) []rule.Finding {
	var signers []string
	var dropped string
	for _, node := range env.Facts.ControlPlane() {
		if !node.Report.CountsAt(env.Now) {
			continue
		}
		keys := node.Report.Keys
		if was := fileWithSigningKey(stored, keys); was != "" && fileWithSigningKey(proposed, keys) == "" {
			signers, dropped = append(signers, node.Name), was
		}
	}
	if len(signers) == 0 {
		return nil
	}
	return []rule.Finding{{
		Level: rule.Warn, Field: "apiServer.extraArgs." + tokenKeyFlag, Value: dropped,
		Problem: "Tokens are still signed with the key in " + text.Show(dropped) + " on " + text.List(signers) +
			", and no file that is left is known to hold it. " +
			"After the next upgrade the API servers would refuse the token of every running pod." +
			env.Facts.NoteOnDownNodes(signers...),
		Plans: remedy.FirstOf(remedy.Keep{
			What: "that file, in an entry of its own, for as long as any token from that key is in use",
		}),
	}}
}

// fileWithSigningKey returns the one of the API server's key files that a node reports to hold its signing key, or "".
func fileWithSigningKey(config *kubeadmconfig.Config, keys *facts.Keys) string {
	if keys.SigningKey() == "" {
		return ""
	}
	files := config.APIServer.Values(tokenKeyFlag)
	if len(files) == 0 {
		files = []string{path.Join(config.CertificatesDir, "sa.pub")}
	}
	apiServer := config.Components()[0]
	for _, file := range files {
		onHost, _ := apiServer.Mounts().OnHost(file)
		if slices.Contains(keys.TokenFiles[cmp.Or(onHost, file)], keys.SigningKey()) {
			return file
		}
	}
	return ""
}

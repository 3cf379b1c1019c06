package kubeadm

import (
	"fmt"
	"path"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdCertKeyMismatch = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "etcd-cert-key-mismatch",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "An etcd certificate and its key belong to different hosts, or only one of them is set.",
		Doc: `This is usually half a repair: certFile was changed and keyFile was not. Such a key pair loads on no node.
Arguments are judged together with the field that they override. Change both in one edit.`,
		Needs:   []facts.Evidence{facts.Nodes},
		RestsOn: fields(kubeadmconfig.CertFileField, kubeadmconfig.KeyFileField),
	},
	State: state(func(config *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, pair := range config.Identities() {
			if fault := mismatch(pair.Cert, pair.Key, env.Facts); fault != "" {
				blamed := pair.Key
				if !setTogether(pair.Cert, pair.Key) && isArgument(pair.Cert) {
					blamed = pair.Cert
				}
				level, consequence := rule.Deny, rule.StopsUpgrade
				if mayBeOneHost(pair, env) {
					level, consequence = rule.Warn, 0
				}
				findings = append(findings, rule.Finding{
					Level: level, Consequence: consequence,
					Field: blamed.Field, Value: joinPaths(pair.Cert.Value, pair.Key.Value),
					FormerValue: joinPaths(text.AsFormerlyRead(pair.Cert.Value), text.AsFormerlyRead(pair.Key.Value)),
					Problem:     fault + ", so the key pair would load on no node.",
					Plans:       remedy.FirstOf(remedy.SetBothHalves),
				})
			}
		}
		return findings
	}),
}

// mayBeOneHost allows for two spellings of one host, where the Nodes that would show it could not be read.
func mayBeOneHost(pair kubeadmconfig.Identity, env rule.Env) bool {
	restsOnNames := pair.Cert.Value != "" && pair.Key.Value != "" && setTogether(pair.Cert, pair.Key)
	return restsOnNames && env.Inspecting && env.Facts.CouldNotRead(facts.Nodes)
}

func joinPaths(cert, key string) string { return path.Clean(cert) + "\n" + path.Clean(key) }

func mismatch(cert, key kubeadmconfig.Setting, known facts.Facts) string {
	switch {
	case cert.Value == "" && key.Value == "":
		return ""
	case key.Value == "":
		return "The certificate " + text.Show(cert.Value) + " has no key"
	case cert.Value == "":
		return "The key " + text.Show(key.Value) + " has no certificate"
	case !setTogether(cert, key):
		return fmt.Sprintf("An argument replaces only one half of a key pair, which joins %s with %s",
			text.Show(cert.Value), text.Show(key.Value))
	}
	certOwner, keyOwner := ownerOf(cert.Value, known).name, ownerOf(key.Value, known).name
	if certOwner == "" || keyOwner == "" || certOwner == keyOwner {
		return ""
	}
	return fmt.Sprintf("The certificate %s is %s's but the key %s is %s's",
		text.Show(cert.Value), text.Show(certOwner), text.Show(key.Value), text.Show(keyOwner))
}

func setTogether(cert, key kubeadmconfig.Setting) bool { return isArgument(cert) == isArgument(key) }

func isArgument(setting kubeadmconfig.Setting) bool { return setting.Source == kubeadmconfig.Argument }

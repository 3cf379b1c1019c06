package kubeadm

import (
	"path"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// KeepPair returns the two edits that put the stored key pair back into a proposed configuration: the
// certificate's, then the key's. It returns none if the key pair is the same, or moves with the rest of the PKI.
// Half of such a move would leave a key pair that etcd refuses.
func KeepPair(stored, proposed *ConfigMap) []rule.Repair {
	before, after := stored.config.External, proposed.config.External
	if before == nil || after == nil || before.CertFile == "" || before.KeyFile == "" {
		return nil
	}
	samePair := samePath(before.CertFile, after.CertFile) && samePath(before.KeyFile, after.KeyFile)
	samePKI := samePath(before.CAFile, after.CAFile) && sameDirectory(before.CertFile, after.CertFile) &&
		sameDirectory(before.KeyFile, after.KeyFile) && anEndpointSurvives(before, after)
	if samePair || !samePKI {
		return nil
	}
	return []rule.Repair{
		{Field: kubeadmconfig.CertFileField, From: after.CertFile, To: before.CertFile},
		{Field: kubeadmconfig.KeyFileField, From: after.KeyFile, To: before.KeyFile},
	}
}

func samePath(a, b string) bool { return path.Clean(a) == path.Clean(b) }

func sameDirectory(a, b string) bool { return path.Dir(path.Clean(a)) == path.Dir(path.Clean(b)) }

// HasUnprovenPair reports whether the etcd certificate or key of a configuration may be a mistyped path.
func HasUnprovenPair(config *kubeadmconfig.Config, env rule.Env) bool {
	return isUnproven(config.External.CertFile, env) || isUnproven(config.External.KeyFile, env)
}

// HasSoundPair reports whether evidence shows that every control-plane node has the etcd certificate and key.
func HasSoundPair(config *kubeadmconfig.Config, env rule.Env) bool {
	return isSound(config.External.CertFile, env) && isSound(config.External.KeyFile, env)
}

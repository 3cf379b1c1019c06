package host

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// ConfigDigest sums up the part of the stored configuration that a finding rests on. A reported finding holds for
// as long as that stays the same. Reports keep the digest, so it must not change between releases.
func ConfigDigest(info rule.Info, field string, config *kubeadmconfig.Config) string {
	switch {
	case info.OutlastsEdits:
		return digest()
	case info.RestsOn == nil:
		return digest(string(config.TextSum[:]))
	}
	return digest(hostPaths(config, info.RestsOn(field, config))...)
}

// Holds reports whether a reported finding of a rule still applies to the stored configuration, which may be nil.
func Holds(info rule.Info, finding facts.ReportedFinding, config *kubeadmconfig.Config) bool {
	return info.OutlastsEdits || finding.ConfigDigest == digest() || config != nil && finding.ConfigDigest == ConfigDigest(info, finding.Field, config)
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return hex.EncodeToString(sum[:4])
}

func values(all ...string) (settings []kubeadmconfig.Setting) {
	for _, value := range all {
		settings = append(settings, kubeadmconfig.Setting{Value: value})
	}
	return settings
}

func atField(settings []kubeadmconfig.Setting, field string) []kubeadmconfig.Setting {
	return slices.DeleteFunc(slices.Clone(settings), func(setting kubeadmconfig.Setting) bool { return setting.Field != field })
}

func hostPaths(config *kubeadmconfig.Config, files []kubeadmconfig.Setting) (paths []string) {
	for _, file := range files {
		paths = append(paths, config.HostPathOf(file))
	}
	return paths
}

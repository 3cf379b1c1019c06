package node

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/pkg/rules/nodereport"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// ConfigDigest sums up the part of the stored configuration that a finding rests on. A reported finding holds for
// as long as that stays the same. Reports keep the digest, so it must not change between releases.
func ConfigDigest(ruleID, field string, config *Config) string {
	var parts []string
	switch ruleID {
	case etcdFileMissing.ID:
		parts = hostPaths(config, atField(config.Files(), field))
	case mountedFileMissing.ID:
		parts = hostPaths(config, atField(mountedFiles(config), field))
	case etcdCertUnusable.ID:
		parts = hostPaths(config, config.Files())
	case etcdHandshake.ID:
		parts = append(hostPaths(config, config.Files()), config.EtcdServers().Value)
		if external := config.External; external != nil {
			parts = append(parts, strings.Join(external.Endpoints, ","), strings.Join(external.HTTPEndpoints, ","))
		}
	case nodeCertUnusable.ID, kubeletIdentityWrong.ID:
	case nodeCertLacksName.ID:
		parts = storedNames(config, field)
	default:
		parts = []string{string(config.TextSum[:])}
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return hex.EncodeToString(sum[:4])
}

// Holds reports whether a reported finding still applies to the stored configuration, which may be nil.
// One of a rule that this release does not know always does.
func Holds(finding nodereport.Finding, config *Config) bool {
	isKnown := slices.ContainsFunc(knownRules, func(r rule.Rule[*Snapshot]) bool { return r.ID == finding.Rule })
	switch {
	case !isKnown, finding.Rule == nodeCertUnusable.ID, finding.Rule == kubeletIdentityWrong.ID:
		return true
	case finding.Rule == nodeCertLacksName.ID && finding.ConfigDigest == ConfigDigest(finding.Rule, "", &Config{}):
		return true
	}
	return config != nil && finding.ConfigDigest == ConfigDigest(finding.Rule, finding.Field, config)
}

var knownRules = Rules()

// storedNames is empty for a finding on a name that is in use, which no edit ends.
func storedNames(config *Config, field string) []string {
	switch field {
	case "controlPlaneEndpoint", "apiServer.certSANs":
		return append([]string{field, config.ControlPlaneEndpoint}, config.CertSANs...)
	case "etcd.local.serverCertSANs", "etcd.local.peerCertSANs":
		return append([]string{field}, hostPaths(config, atField(config.LocalEtcdSANs, field))...)
	}
	return nil
}

func atField(files []Setting, field string) []Setting {
	var found []Setting
	for _, file := range files {
		if file.Field == field {
			found = append(found, file)
		}
	}
	return found
}

func hostPaths(config *Config, files []Setting) []string {
	var paths []string
	for _, file := range files {
		paths = append(paths, config.HostPathOf(file))
	}
	return paths
}

package node

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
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
	default:
		parts = []string{string(config.TextSum[:])}
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return hex.EncodeToString(sum[:4])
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

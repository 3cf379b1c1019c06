// Package host holds the rules on one control-plane node.
package host

import (
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Rules returns the checks, in the order in which their findings are reported.
func Rules() []rule.Rule[*Node] {
	return []rule.Rule[*Node]{
		etcdFileMissing,
		mountedFileMissing,
		etcdCertUnusable,
		etcdHandshake,
		etcdMembersWrong,
		nodeCertUnusable,
		nodeCertLacksName,
		kubeletIdentityWrong,
		etcdManifestDrift,
		manifestDrift,
		manifestShadowed,
		configFileDrift,
		kubeletSettings,
	}
}

// Node is what these rules judge.
type Node struct{ *node.Snapshot }

const apiServer = kubeadmconfig.APIServer

func fieldOf(pod, flag string) string { return pod + ".yaml --" + flag }

// JoinRules returns the checks of a machine that is about to join.
func JoinRules() []rule.Rule[*Node] {
	return []rule.Rule[*Node]{etcdFileMissing, mountedFileMissing, etcdCertUnusable, etcdHandshake}
}

// isLacking reports whether a file is absent, and no join is about to bring it.
func (s *Node) isLacking(file string) bool {
	return s.Files[file].Absence != "" && (!s.IsJoining() || !s.ComesWithJoin(file))
}

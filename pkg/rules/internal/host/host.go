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
	}
}

// Node is what these rules judge.
type Node struct{ *node.Snapshot }

const apiServer = kubeadmconfig.APIServer

func fieldOf(pod, flag string) string { return pod + ".yaml --" + flag }

// Package node holds the checks of `certlatch preflight`. They are pure: they judge a Snapshot
// that was taken on a control-plane node.
package node

import "github.com/certlatch/certlatch/pkg/rules/rule"

// Rules returns the checks, in the order in which their findings are reported.
func Rules() []rule.Rule[*Snapshot] {
	return rule.WithMessages(
		etcdFileMissing,
		mountedFileMissing,
		etcdCertUnusable,
		etcdHandshake,
		nodeCertUnusable,
		nodeCertLacksName,
		kubeletIdentityWrong,
		etcdManifestDrift,
		manifestDrift,
		configFileDrift,
	)
}

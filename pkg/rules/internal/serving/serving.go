// Package serving holds the rules for the Secrets kube-system/k3s-serving and rke2-serving, which every
// server writes through the library github.com/rancher/dynamiclistener.
package serving

import "github.com/certlatch/certlatch/pkg/rules/rule"

// Rules returns the rules, in the order in which their findings are reported.
func Rules() []rule.Rule[*Secret] {
	return []rule.Rule[*Secret]{
		certReplay,
		certChurn,
		certContested,
		sanDropped,
		sanInvalid,
		certBroken,
		wildcardSkew,
		sanUnsigned,
		sanMissing,
		issuerChanged,
		sanBloat,
		certExpiring,
	}
}

const (
	namesField       = "metadata.annotations"
	certificateField = "data.tls.crt"
	keyField         = "data.tls.key"
)

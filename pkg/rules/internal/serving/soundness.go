package serving

import (
	"crypto/x509"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// A denial keeps the stored Secret, which is right only while that is the better of the two.
// This file says when it is not.

// trust is how a certificate stands to the CAs in kube-root-ca.crt.
type trust int

const (
	trustUnknown trust = iota
	trusted
	untrusted
)

// trustIn verifies signatures, so the rules call it only when they are about to object.
func trustIn(secret *Secret, env rule.Env) trust {
	roots := env.Facts.Running().RootCAs
	if len(roots) == 0 {
		return trustUnknown
	}
	certificates, _ := x509.ParseCertificates(slices.Concat(secret.chain...))
	switch {
	case len(certificates) == 0:
		return trustUnknown
	case chain.LeadsTo(certificates, roots, env.Now):
		return trusted
	}
	return untrusted
}

// restoresTrust reports whether a certificate that chains to the cluster's CA replaces one that does not.
func restoresTrust(stored, proposed *Secret, env rule.Env) bool {
	return !stored.SamePair(proposed) && trustIn(stored, env) == untrusted && trustIn(proposed, env) == trusted
}

// isRepair reports whether a write restores trust, or ends one of scan's findings and brings no other.
// It never holds for a write and for its reverse, so repairs alone cannot form a loop.
func isRepair(stored, proposed *Secret, env rule.Env) bool {
	if restoresTrust(stored, proposed, env) {
		return true
	}
	before := faultsOf(stored, env)
	if before.Len() == 0 {
		return false
	}
	after := faultsOf(proposed, env)
	return after.Len() < before.Len() && before.IsSuperset(after)
}

type fault struct{ rule, field, value string }

// faultsOf returns what scan would find in a Secret, if it were stored.
func faultsOf(secret *Secret, env rule.Env) sets.Set[fault] {
	env.Inspecting = true
	faults := sets.New[fault]()
	add := func(id string, findings []rule.Finding) {
		for _, finding := range findings {
			faults.Insert(fault{id, finding.Field, finding.Value})
		}
	}
	for _, r := range []rule.Rule[*Secret]{sanInvalid, certBroken, wildcardSkew, sanUnsigned, sanMissing, sanBloat, certExpiring} {
		add(r.ID, r.State(secret, env))
	}
	// issuerChanged itself asks isRepair, so it cannot be in that list.
	add(issuerChangedID, untrustedIssuer(secret, env))
	return faults
}

package host

import (
	"cmp"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// onCredential makes the finding on a defect. There is none where an expired CA stands in for it.
func (s *Node) onCredential(c node.Credential, d defect, now time.Time) []rule.Finding {
	authorities := s.Files[cmp.Or(c.CAFile, s.InPKI("ca.crt"))].Certificates
	hasExpiredCA := len(authorities) > 0 && now.After(chain.Youngest(authorities).NotAfter)
	if d.kind == none || d.kind == expiring && hasExpiredCA {
		return nil
	}
	finding := d.finding(c.Field)
	finding.Files = slices.Compact([]string{c.CertFile, c.KeyFile})
	finding.Problem += " " + whatFailsWithout(c, d)
	switch d.kind {
	case premature:
		finding.Plans = remedy.FirstOf(remedy.CheckTheClock)
	case foreign:
		finding.Plans = remedy.FirstOf(remedy.KeepAllCAs)
	case expiring:
		finding.Plans = remedy.FirstOf(remedy.NoRenewalUnread)
	}
	return []rule.Finding{finding}
}

func whatFailsWithout(c node.Credential, d defect) string {
	user := cmp.Or(c.Component, "kubeadm")
	if c.IsKubelets() {
		user = "the kubelet"
	}
	switch {
	case d.isAhead && c.IsClient:
		return "From then on, " + user + " cannot log in with it."
	case d.isAhead:
		return "From then on, clients cannot connect to " + user + "."
	case c.IsClient:
		return "That stops " + user + " from logging in."
	}
	return "That stops clients from connecting to " + user + "."
}

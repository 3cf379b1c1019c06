package host

import (
	"cmp"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// onCredential makes the finding on a defect. There is none where a CA that has run out stands in for it.
func (s *Node) onCredential(c node.Credential, d defect, now time.Time) []rule.Finding {
	authorities := s.Files[cmp.Or(c.Judge, s.InPKI("ca.crt"))].Certificates
	if d.kind == none || d.kind == ending && len(authorities) > 0 && now.After(chain.Youngest(authorities).NotAfter) {
		return nil
	}
	finding := d.finding(c.Field, remedy.CheckTheClock)
	if finding.Files = slices.Compact([]string{c.CertFile, c.KeyFile}); d.kind != premature {
		finding.Plans = s.mend(c, d.kind)
	}
	return []rule.Finding{finding}
}

// mend prefers a renewal, which keeps the subject. That would also keep a wrong usage.
func (s *Node) mend(c node.Credential, kind defectKind) []remedy.Plan {
	switch {
	case c.Made == node.KubeletConf:
		return []remedy.Plan{{remedy.Sign{Credential: c}, remedy.Kubelet}, {remedy.Kubelet}}
	case len(c.Cert.Certificates) > 0 && kind != wrongUsage:
		return remedy.FirstOf(remedy.Renew{Credential: c, KeepsBackup: kind != ending}, remedy.OtherSigner)
	}
	return s.signAnew(c)
}

// signAnew keeps the names that a certificate has, because some client may still use any of them.
func (s *Node) signAnew(c node.Credential) []remedy.Plan {
	var names []string
	if len(c.Cert.Certificates) > 0 {
		names = hostname.In(c.Cert.Certificates[0])
	}
	for _, w := range s.wantedNames(c.Made) {
		names = append(names, w.name)
	}
	for i, name := range names {
		names[i] = hostname.Canonical(name)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !isSignable(name) })
	return remedy.FirstOf(remedy.Sign{Credential: c, Names: names}, remedy.OtherSigner)
}

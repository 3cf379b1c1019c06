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

func (s *Node) onCredential(c node.Credential, d defect, now time.Time) []rule.Finding {
	authorities := s.Files[cmp.Or(c.Judge, s.InPKI("ca.crt"))].Certificates
	if d.kind == none || d.kind == ending && len(authorities) > 0 && now.After(chain.Youngest(authorities).NotAfter) {
		return nil
	}
	finding := d.finding(c.Field, remedy.NoRenewalUnread)
	finding.Files = slices.Compact([]string{c.CertFile, c.KeyFile})
	if d.kind == premature {
		finding.Plans = remedy.FirstOf(remedy.CheckTheClock)
	}
	return []rule.Finding{finding}
}

package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// LatchPlan is what the latch makes of a write. It is zero where the write is none of its business.
type LatchPlan struct {
	// Repairs keep the stored pair: the certificate's edit, then the key's. There are none if the gate refuses.
	Repairs []rule.Repair
	// Reason says, in sentences that are safe to print, why the pair is kept or why not.
	Reason string
}

// PlanLatch decides whether to keep the stored etcd pair in one of kubeadm's own updates. It does so if the
// uploaded pair would be denied to a person, and the gate passes the stored one. The policy's mode plays no part.
func PlanLatch(policy Policy, write Write, known facts.Facts, now time.Time) LatchPlan {
	if write.Operation() != "UPDATE" || write.Ref().Kind != KindConfigMap || !write.Writer.isKubeadm() {
		return LatchPlan{}
	}
	repairs := kubeadm.KeepPair(write.Stored.configMap, write.Proposed.configMap)
	if len(repairs) == 0 {
		return LatchPlan{}
	}
	stored, uploaded := write.Stored.config(), write.Proposed.config()
	e := newEvaluation(policy, known, now)
	e.overrides = slices.Concat(write.Stored.overrides, write.Proposed.overrides)
	g := e.gate(stored, uploaded)
	g.inUse = uploaded

	results := g.asAPersonsWrite(uploaded)
	i := slices.IndexFunc(results, func(r Result) bool {
		return r.info.Latches && r.Action == Deny && isAboutThePair(r.Field)
	})
	if i < 0 {
		return LatchPlan{}
	}

	kept := uploaded.WithEtcdPair(repairs[0].To, repairs[1].To)
	objection := g.objection(rule.Candidate{Config: kept})
	if objection == "" && g.isNoBetter(kept) {
		objection = "nothing shows that more nodes have the stored pair than the uploaded one."
	}
	if objection == "" {
		return LatchPlan{repairs, text.Line(results[i].Problem)}
	}
	return LatchPlan{Reason: text.Line(fmt.Sprintf("%s Copy the uploaded pair, %s and %s, from a node that has it to every other control-plane node.",
		objection, text.Show(repairs[0].From), text.Show(repairs[1].From)))}
}

// isNoBetter is true for a stored pair that is known to be faulty too, unless it works on more nodes than the alternative.
func (g *gate) isNoBetter(kept *kubeadmconfig.Config) bool {
	working := func(config *kubeadmconfig.Config) int {
		return len(slices.DeleteFunc(g.standings(config), func(s standing) bool { return !s.works() }))
	}
	isFaulty := slices.ContainsFunc(g.standings(kept), func(s standing) bool { return s.against != "" })
	// Where the founder is unknown, the rules deny a node's pair out of mere ignorance.
	if known := g.env.Facts; !isFaulty && known.MadeByKubeadm() && known.Founder() != "" {
		isFaulty = slices.ContainsFunc(g.asAPersonsWrite(kept), func(r Result) bool { return r.Waiver == AlreadyStored && isAboutThePair(r.Field) })
	}
	return isFaulty && working(kept) <= working(g.alternative)
}

package rules

import (
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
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
// uploaded pair would be denied to a person, and the gate passes the stored one. Without facts it leaves the write alone.
// The policy's mode plays no part.
func PlanLatch(policy Policy, write Write, known facts.Facts, now time.Time) LatchPlan {
	if write.Operation() != "UPDATE" || write.Ref().Kind != KindConfigMap || !write.Writer.isKubeadm() {
		return LatchPlan{}
	}
	repairs := kubeadm.KeepPair(write.Stored.configMap, write.Proposed.configMap)
	if len(repairs) == 0 || len(known.ControlPlane()) == 0 {
		return LatchPlan{}
	}
	stored, uploaded := write.Stored.config(), write.Proposed.config()
	e := newEvaluation(policy, known, now)
	e.overrides = slices.Concat(write.Stored.overrides, write.Proposed.overrides)
	e.setGate(stored, uploaded, write.Stored.Written)
	e.gate.InUse = uploaded
	g := e.gate.Engine.(*gateRules)
	results := g.asAPersonsWrite(stored, uploaded)
	i := slices.IndexFunc(results, func(r Result) bool {
		return r.info.Latches && r.Action == Deny && isAboutThePair(r.Field)
	})
	if i < 0 {
		return LatchPlan{}
	}

	kept := uploaded.WithEtcdPair(repairs[0].To, repairs[1].To)
	objection := e.gate.Keeps(kept, known, now)
	if objection == "" && !g.isBetter(e.gate, kept) {
		objection = "nothing shows that more nodes have the stored pair than the uploaded one."
	}
	if objection == "" {
		return LatchPlan{repairs, text.Line(results[i].Problem)}
	}
	return LatchPlan{Reason: text.Line(objection + " certlatch scan says what to do now.")}
}

// isBetter reports whether the stored pair is known to work on more nodes than the uploaded one, or is likelier to.
func (g *gateRules) isBetter(gate *remedy.Gate, kept *kubeadmconfig.Config) bool {
	standings := func(config *kubeadmconfig.Config) (working int, isDoubted bool) {
		for _, s := range gate.Standings(config, g.known, g.now) {
			if isDoubted = isDoubted || s.Against != ""; s.Works() {
				working++
			}
		}
		return working, isDoubted
	}
	working, isDoubted := standings(kept)
	if others, _ := standings(g.alternative); isDoubted || working > max(others, 1) {
		return working > others
	}
	owner, uploader := g.known.Server(g.OwnerOf(kept.External.CertFile)), g.known.Server(g.OwnerOf(g.alternative.External.CertFile))
	switch {
	case !g.known.HasClusterInfo():
		// Any Node may have been the first.
		return owner.Name == ""
	case g.known.FounderGone():
		// If the first node was created again, it is the younger one.
		return owner.Name == "" || !uploader.Created.After(owner.Created) || uploader.Name == ""
	case g.known.Founder() == "":
		return owner.Name == "" || owner.Created.Before(uploader.Created)
	}
	return !slices.ContainsFunc(g.asAPersonsWrite(g.stored, kept), func(r Result) bool { return r.Waiver == AlreadyStored && isAboutThePair(r.Field) })
}

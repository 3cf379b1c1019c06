package rules

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// gate decides whether a configuration is safe to store or to advise. The latch, every repair and all advice
// that names a value pass through objection, and nothing else decides that.
type gate struct {
	policy    Policy
	env       rule.Env
	overrides []string
	// stored is nil before a creation. alternative is what would be there without the candidate.
	stored, alternative *kubeadmconfig.Config
	// inUse is the one whose etcd pair the nodes would otherwise go on with.
	inUse *kubeadmconfig.Config
}

func (e *evaluation) gate(stored, alternative *kubeadmconfig.Config) *gate {
	return &gate{
		policy: e.policy, env: e.env, overrides: e.overrides,
		stored: stored, alternative: alternative, inUse: cmp.Or(stored, alternative),
	}
}

// review gives each result the advice of its first candidate that passes. If none does, it says why not.
func (g *gate) review(results Results) Results {
	for i := range results {
		if finding := &results[i].Finding; finding.Proposal != nil {
			*finding = g.choose(*finding)
		}
	}
	return results
}

func (g *gate) choose(finding rule.Finding) rule.Finding {
	candidates, refusal := finding.Proposal.Candidates, ""
	finding.Proposal = nil
	for _, candidate := range candidates {
		objection := g.objection(candidate)
		if objection == "" {
			finding.Advice, finding.Commands = candidate.Advice, candidate.Commands
			finding.Repair, finding.PairedRepair = candidate.Repair, candidate.PairedRepair
			return finding
		}
		refusal = cmp.Or(refusal, "Do not "+candidate.Action+": "+objection)
	}
	finding.Advice = strings.TrimSpace(refusal + " " + finding.Advice)
	return finding
}

// objection says, in sentences, what the candidate would make worse. It is empty if the candidate passes.
func (g *gate) objection(candidate rule.Candidate) string {
	if candidate.Inferred && g.env.Facts.Missed(facts.DiscoveryInfo) != "" {
		return "without cluster-info, nothing shows which node was the first."
	}
	if harm := g.harmToNodes(candidate); harm != "" {
		return harm
	}
	if ids := g.rulesAgainst(candidate); len(ids) > 0 {
		return text.List(ids) + " would object."
	}
	return ""
}

// rulesAgainst returns the rules that deny the candidate, or for a whole file find anything, that the alternative is free of.
func (g *gate) rulesAgainst(candidate rule.Candidate) []string {
	objections := slices.DeleteFunc(g.asAPersonsWrite(candidate.Config), func(r Result) bool {
		return r.Action != Deny && (!candidate.WholeFile || r.Waiver != "")
	})
	if len(objections) == 0 {
		return nil
	}
	type identity struct{ rule, field, value string }
	drawnAnyway := sets.New[identity]()
	for _, r := range g.asAPersonsWrite(g.alternative) {
		drawnAnyway.Insert(identity{r.Rule, r.Field, r.Value})
	}
	var ids []string
	for _, r := range objections {
		if !drawnAnyway.Has(identity{r.Rule, r.Field, r.Value}) {
			ids = append(ids, r.Rule)
		}
	}
	return slices.Compact(ids)
}

// asAPersonsWrite runs the ordinary rules, with the policy's levels and the overrides, and no other waiver.
func (g *gate) asAPersonsWrite(config *kubeadmconfig.Config) Results {
	policy := g.policy
	policy.Mode = Enforce
	e := newEvaluation(policy, g.env.Facts, g.env.Now)
	e.object, e.overrides = Ref{KindConfigMap, KubeadmConfig}, g.overrides

	var stored *kubeadm.ConfigMap
	if g.stored != nil {
		stored = kubeadm.Holding(g.stored)
	}
	return run(e, kubeadmRules, stored, kubeadm.Holding(config))
}

package rules

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// planned gives each result its advice.
func (results Results) planned(known facts.Facts, now time.Time) Results {
	for i := range results {
		r := &results[i]
		advice := remedy.Advise(r.Plans, remedy.Setting{Facts: known, Now: now, Gate: r.gate})
		r.Advice, r.Repair, r.PairedRepair = advice.Sentences, advice.Repair, advice.PairedRepair
	}
	return results
}

// setGate has the edits in the findings judged against what is stored, which may be nil. alternative is what would be there without them.
func (e *evaluation) setGate(stored, alternative *kubeadmconfig.Config, written time.Time) {
	engine := &gateRules{e.policy, e.env.Facts, e.env.Now, e.overrides, stored, alternative}
	engine.policy.Mode = Enforce
	e.gate = &remedy.Gate{Stored: stored, InUse: cmp.Or(stored, alternative), Written: written, Engine: engine}
}

// gateRules answers the gate's questions with the ordinary rules.
type gateRules struct {
	policy              Policy
	known               facts.Facts
	now                 time.Time
	overrides           []string
	stored, alternative *kubeadmconfig.Config
}

// asAPersonsWrite applies the policy's levels and the overrides, and no other waiver.
func (g *gateRules) asAPersonsWrite(stored, proposed *kubeadmconfig.Config) Results {
	e := newEvaluation(g.policy, g.known, g.now)
	e.object, e.overrides = Ref{KindConfigMap, KubeadmConfig}, g.overrides
	return run(e, kubeadmRules, kubeadm.Holding(stored), kubeadm.Holding(proposed))
}

func (g *gateRules) Against(candidate *kubeadmconfig.Config) []string {
	objections := slices.DeleteFunc(g.asAPersonsWrite(g.stored, candidate), func(r Result) bool { return r.Action != Deny })
	if len(objections) == 0 {
		return nil
	}
	drawnAnyway := sets.New[[3]string]()
	for _, r := range g.asAPersonsWrite(g.stored, g.alternative) {
		drawnAnyway.Insert([3]string{r.Rule, r.Field, r.Value})
	}
	return slices.DeleteFunc(objections, func(r Result) bool { return drawnAnyway.Has([3]string{r.Rule, r.Field, r.Value}) }).ruleIDs()
}

func (g *gateRules) OwnerOf(file string) string { return kubeadm.NodeNamedIn(file, g.known) }

func (*gateRules) DeniesPair(report *facts.Report, config *kubeadmconfig.Config) bool {
	return slices.ContainsFunc(report.Findings, func(f facts.ReportedFinding) bool {
		return f.Level == string(rule.Deny) && isAboutThePair(f.Field) && holds(f, config)
	})
}

func isAboutThePair(field string) bool {
	return field == kubeadmconfig.CertFileField || field == kubeadmconfig.KeyFileField
}

func (results Results) ruleIDs() (ids []string) {
	for _, r := range results {
		ids = append(ids, r.Rule)
	}
	return slices.Compact(ids)
}

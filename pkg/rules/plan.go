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
		advice := remedy.Advise(r.Plans, remedy.Situation{Facts: known, Now: now, EditCheck: r.editCheck})
		r.Advice, r.Repair, r.PairedRepair = advice.Sentences, advice.Repair, advice.PairedRepair
	}
	return results
}

// setEditCheck prepares the check that each advised edit must pass. stored is nil before a creation.
// unedited is what would be stored if the advice were not followed.
func (e *evaluation) setEditCheck(stored, unedited *kubeadmconfig.Config, written time.Time) {
	judge := &editJudge{e.policy, e.env.Facts, e.env.Now, e.overrides, stored, unedited}
	judge.policy.Mode = Enforce
	e.editCheck = &remedy.EditCheck{Stored: stored, InUse: cmp.Or(stored, unedited), Written: written, Engine: judge}
}

// editJudge judges advised edits with the ordinary rules.
type editJudge struct {
	policy           Policy
	known            facts.Facts
	now              time.Time
	overrides        []string
	stored, unedited *kubeadmconfig.Config
}

// asAPersonsWrite applies the policy's levels and the overrides, and no other waiver.
func (j *editJudge) asAPersonsWrite(proposed *kubeadmconfig.Config) Results {
	e := newEvaluation(j.policy, j.known, j.now)
	e.object, e.overrides = Ref{KindConfigMap, KubeadmConfig}, j.overrides
	return run(e, kubeadmRules, kubeadm.Holding(j.stored), kubeadm.Holding(proposed))
}

func (j *editJudge) DeniedBy(candidate *kubeadmconfig.Config) []string {
	denials := slices.DeleteFunc(j.asAPersonsWrite(candidate), func(r Result) bool { return r.Action != Deny })
	if len(denials) == 0 {
		return nil
	}
	identity := func(r Result) [3]string { return [3]string{r.Rule, r.Field, r.Value} }
	foundAnyway := sets.New[[3]string]()
	for _, r := range j.asAPersonsWrite(j.unedited) {
		foundAnyway.Insert(identity(r))
	}
	return slices.DeleteFunc(denials, func(r Result) bool { return foundAnyway.Has(identity(r)) }).ruleIDs()
}

func (j *editJudge) OwnerOf(file string) string { return kubeadm.NodeNamedIn(file, j.known) }

func (*editJudge) DeniesPair(report *facts.Report, config *kubeadmconfig.Config) bool {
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

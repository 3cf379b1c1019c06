package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// judgement is the work on one object of a file.
type judgement struct {
	Check
	path     string
	stored   *rules.Object
	proposed files.Guarded
	known    facts.Facts
}

func (j judgement) run() (rules.Results, []rule.NotChecked, error) {
	// Such a patch takes nothing away from what is stored, and k3s stores nothing.
	if j.proposed.IsPatch || j.proposed.IsOfK3s {
		j.stored = nil
	}
	if !j.proposed.NeedsRelease() {
		return j.withUpgrade(j.proposed.Object)
	}

	// Only the text as it is written shows a repeated key, and only one with a release shows what that refuses.
	asWritten := j.judge(j.proposed.Object, 0)
	onRelease, left, err := j.onRelease()
	onRelease = slices.DeleteFunc(onRelease, isAmong(asWritten))
	onRelease = slices.DeleteFunc(onRelease, func(result rules.Result) bool { return result.Field == "kubernetesVersion" })
	if j.proposed.IsOfK3s {
		// What holds without a release is about kubeadm's ways, and k3s has its own.
		asWritten = nil
		for i := range onRelease {
			onRelease[i].Object.Name = "server-arguments"
		}
	}
	return append(asWritten, onRelease...), left, err
}

// onRelease judges a configuration that has no version number.
func (j judgement) onRelease() (rules.Results, []rule.NotChecked, error) {
	// These fail for an empty flag, and for next.
	given, _ := kubeadmconfig.Target(j.Release, "")
	target, _ := kubeadmconfig.Target(j.To, "")
	readers := j.proposed.Readers()
	switch release := cmp.Or(j.proposed.Release, given, target); {
	case release == 0:
	case j.proposed.Known.IsOfPatch() && !readers.Has(release):
		// People keep one for each API version, and kind applies only the one that fits.
		reason := fmt.Sprintf("has a patch in an API version that 1.%d does not read.", release)
		return nil, []rule.NotChecked{notChecked(j.path, reason, "Remove it, unless another release needs it.")}, nil
	default:
		return j.withUpgrade(j.proposed.On(release))
	}

	// What the oldest and the newest release both refuse is wrong whichever is meant.
	newest := cmp.Or(readers.Until, releases.Newest+1) - 1
	oldest := min(max(readers.Since, releases.Oldest), newest)
	first, last := j.judge(j.proposed.On(oldest), 0), j.judge(j.proposed.On(newest), 0)
	isInLast := isAmong(last)
	results := slices.DeleteFunc(slices.Clone(first), func(result rules.Result) bool { return !isInLast(result) })
	if len(results) == len(first) && len(results) == len(last) && j.To == "" && !j.proposed.Known.HasArguments() {
		return results, nil, nil
	}
	const reason = "names no release, so what depends on one was not checked."
	return results, []rule.NotChecked{notChecked(j.path, reason, "Name the release, as in --release 1.34.")}, nil
}

// withUpgrade judges an object for its own release and for To, and says what cannot be known about those.
func (j judgement) withUpgrade(object *rules.Object) (rules.Results, []rule.NotChecked, error) {
	if object.Kind == rules.KindSecret && j.To != "" {
		const reason = "was not checked for the upgrade, because k3s and RKE2 have no kubeadm-config to judge."
		return j.judge(object, 0), []rule.NotChecked{notChecked(j.path, reason, "Read the upgrade notes of that release.")}, nil
	}
	minor, left, err := rules.Target(j.To, object.KubernetesVersion(), files.Name(j.path))
	return j.judge(object, minor), append(left, object.ReleaseNotChecked(minor)...), err
}

// judge runs the rules, and keeps the results that the file bears out.
func (j judgement) judge(object *rules.Object, upgradeTo uint) rules.Results {
	write := rules.Write{Stored: j.stored, Proposed: object, Writer: j.writer(), UpgradeTo: upgradeTo}
	results := rules.Evaluate(j.Policy, write, rules.Cluster{Facts: j.known}, time.Now())
	return slices.DeleteFunc(results, func(result rules.Result) bool { return !isCertain(result, j.proposed) })
}

func isAmong(results rules.Results) func(rules.Result) bool {
	identity := func(result rules.Result) [3]string { return [3]string{result.Rule, result.Field, result.Value} }
	all := sets.New[[3]string]()
	for _, result := range results {
		all.Insert(identity(result))
	}
	return func(result rules.Result) bool { return all.Has(identity(result)) }
}

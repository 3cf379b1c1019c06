package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/output"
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

	// gaps are what it could not judge.
	gaps []output.Gap
}

func (j *judgement) run() (rules.Results, error) {
	// Such a patch takes nothing away from what is stored, and k3s stores nothing.
	if j.proposed.IsPatch || j.proposed.IsOfK3s {
		j.stored = nil
	}
	results, err := j.onAnyRelease()
	j.noteTemplate()
	return j.withoutConditionalDenials(results), err
}

func (j *judgement) onAnyRelease() (rules.Results, error) {
	if !j.proposed.NeedsRelease() {
		return j.withUpgrade(j.proposed.Object)
	}
	onRelease, err := j.onAssumedRelease()
	onRelease = slices.DeleteFunc(onRelease, func(result rules.Result) bool { return result.Field == "kubernetesVersion" })
	if j.proposed.IsOfK3s {
		for i := range onRelease {
			onRelease[i].Object.Name = "server-arguments"
		}
		return onRelease, err
	}
	// Only the text as it is written shows a repeated key, and only one with a release shows what that refuses.
	asWritten := j.judge(j.proposed.Object, 0, false)
	return append(asWritten, slices.DeleteFunc(onRelease, isAmong(asWritten))...), err
}

// assumedRelease is the one for a configuration that has no version number, or zero.
func (j *judgement) assumedRelease() uint {
	// These fail for an empty flag, and for next.
	given, _ := kubeadmconfig.Target(j.Release, "")
	target, _ := kubeadmconfig.Target(j.To, "")
	return cmp.Or(j.proposed.Release, given, target)
}

func (j *judgement) onAssumedRelease() (rules.Results, error) {
	release := j.assumedRelease()
	if release == 0 {
		return j.onEveryRelease(), nil
	}
	if j.proposed.Known.IsOfPatch() && !j.proposed.Readers().Has(release) {
		// People keep one for each API version, and kind applies only the one that fits.
		j.leaveOut(unreadPatch(release))
		return nil, nil
	}
	results, err := j.withUpgrade(j.proposed.On(release))
	// The patch number is in no file.
	madeUp, minor := fmt.Sprintf("v1.%d.0", release), fmt.Sprintf("1.%d", release)
	for i := range results {
		results[i].Problem = strings.ReplaceAll(results[i].Problem, madeUp, minor)
	}
	return results, err
}

// onEveryRelease returns what the oldest and the newest release both refuse, which is wrong whichever is meant.
func (j *judgement) onEveryRelease() rules.Results {
	readers := j.proposed.Readers()
	newest := cmp.Or(readers.Until, releases.Newest+1) - 1
	oldest := min(max(readers.Since, releases.Oldest), newest)
	first, last := j.judge(j.proposed.On(oldest), 0, false), j.judge(j.proposed.On(newest), 0, false)
	isInLast := isAmong(last)
	results := slices.DeleteFunc(slices.Clone(first), func(result rules.Result) bool { return !isInLast(result) })

	releasesDiffer := len(results) != len(first) || len(results) != len(last)
	if releasesDiffer || j.To != "" || j.proposed.HasArguments() {
		j.leaveOut(noRelease)
	}
	return results
}

// withUpgrade judges an object for its own release and for To, and notes what cannot be known about those.
func (j *judgement) withUpgrade(object *rules.Object) (rules.Results, error) {
	if object.Kind == rules.KindSecret && j.To != "" {
		j.leaveOut(secretInUpgrade)
		return j.judge(object, 0, true), nil
	}
	minor, unknownTarget, err := rules.Target(j.To, object.KubernetesVersion(), files.Name(j.path))
	for _, entry := range unknownTarget {
		const plural = "have no version number, and were not checked for the upgrade"
		j.gaps = append(j.gaps, output.Gap{NotChecked: entry, Plural: plural})
	}
	for _, entry := range object.ReleaseNotChecked(minor) {
		j.gaps = append(j.gaps, output.Gap{NotChecked: entry})
	}
	return j.judge(object, minor, true), err
}

// judge runs the rules, and keeps the results that the file confirms. hasRelease is false if the object's is only a trial.
func (j *judgement) judge(object *rules.Object, upgradeTo uint, hasRelease bool) rules.Results {
	write := rules.Write{Stored: j.stored, Proposed: object, Writer: j.writer(), UpgradeTo: upgradeTo}
	file := rules.File{
		IsForKubeadm: j.proposed.IsKubeadmFile && hasRelease,
		Options:      j.proposed.Options(), IsJoiningServer: j.proposed.IsJoiningServer,
	}
	results := rules.EvaluateFile(j.Policy, write, file, j.known, time.Now())
	if j.proposed.IsOfK3s {
		results = slices.DeleteFunc(results, func(result rules.Result) bool { return !appliesToK3s(result, j.proposed) })
	}
	minor, _ := kubeadmconfig.Minor(object.KubernetesVersion())
	minor = max(minor, upgradeTo)
	return slices.DeleteFunc(results, func(result rules.Result) bool { return !isCertain(result, j.proposed, minor) })
}

// appliesToK3s leaves out the rules on how kubeadm mounts files and shares one configuration among nodes.
func appliesToK3s(result rules.Result, proposed files.Guarded) bool {
	return strings.HasPrefix(result.Rule, "argument-") || result.Object == rules.ClusterRef() || proposed.HasOption(result.Field)
}

// withoutConditionalDenials denies nothing under a condition, because that may be meant for another release or cluster.
func (j *judgement) withoutConditionalDenials(all rules.Results) rules.Results {
	var results rules.Results
	for _, result := range all {
		switch {
		case j.proposed.IsUnderCondition(result):
			j.leaveOut(unrenderedTemplate)
			continue
		case result.Action == rules.Deny && j.proposed.IsConditional():
			result.Action, result.Override = rules.Warn, ""
			result.Problem += " This is only a warning, because the whole configuration is under a condition."
		}
		results = append(results, result)
	}
	return results
}

// noteTemplate names what is left to a tool to fill in.
func (j *judgement) noteTemplate() {
	fields := j.proposed.Known.Placeholders()
	if j.assumedRelease() != 0 {
		fields = slices.DeleteFunc(fields, func(field string) bool {
			return field == "kubernetesVersion" || field == "spec.version"
		})
	}
	switch {
	case j.proposed.IsUnrendered:
		j.leaveOut(unrenderedTemplate)
	case len(fields) > 0:
		j.leaveOut(placeholdersIn(fields))
	}
}

func (j *judgement) leaveOut(why files.Skip) { j.gaps = append(j.gaps, gapIn(j.path, why)) }

func gapIn(path string, why files.Skip) output.Gap {
	entry := rule.NotChecked{Subject: path, Reason: files.Name(path) + " " + why.Reason, Remedy: why.Remedy}
	return output.Gap{NotChecked: entry, Plural: why.Plural}
}

func isAmong(results rules.Results) func(rules.Result) bool {
	all := sets.New[findingID]()
	for _, result := range results {
		all.Insert(idOf(result))
	}
	return func(result rules.Result) bool { return all.Has(idOf(result)) }
}

// findingID tells one finding on an object from another.
type findingID struct{ rule, field, value string }

func idOf(result rules.Result) findingID { return findingID{result.Rule, result.Field, result.Value} }

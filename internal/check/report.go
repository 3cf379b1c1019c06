package check

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/pkg/rules"
)

// report collects the outcome of a run, file by file.
type report struct {
	outcome  output.Outcome
	failures []error
	// keepsFields is Check.KeepFields.
	keepsFields bool

	judged, judgedInPart, skipped, unreadable int
	// These keep what several configurations have in common from being said again.
	saidGaps  sets.Set[output.Gap]
	saidSkips sets.Set[string]
}

func newReport(keepsFields bool) *report {
	r := &report{keepsFields: keepsFields, saidGaps: sets.New[output.Gap](), saidSkips: sets.New[string]()}
	r.outcome.Files.All = []output.File{}
	return r
}

// addJudged takes the results on one configuration or object.
func (r *report) addJudged(j *judgement, results rules.Results) {
	r.judged++
	if slices.ContainsFunc(j.gaps, isAboutPlaceholders) {
		r.judgedInPart++
	}
	r.addGaps(j.gaps...)

	var worded rules.Results
	lines := map[findingID]int{}
	for _, result := range results {
		if result.Field == "--to" {
			// One inventory has many files, and they all skip the same minor.
			skip := string(result.Action) + result.Problem
			if r.saidSkips.Has(skip) {
				continue
			}
			r.saidSkips.Insert(skip)
		}
		inFile := r.inFilesTerms(result, j.proposed)
		lines[idOf(inFile)] = j.proposed.LineOf(result)
		worded = append(worded, inFile)
	}
	r.outcome.Parts = append(r.outcome.Parts, output.Part{
		Results: worded, File: j.path, TakesOverride: j.proposed.TakesOverride,
		LineOf: func(result rules.Result) int { return lines[idOf(result)] },
	})
}

// inFilesTerms has a result name the key that the user wrote.
func (r *report) inFilesTerms(result rules.Result, proposed files.Guarded) rules.Result {
	result.Problem, result.Advice = proposed.InFilesTerms(result.Problem), proposed.InFilesTerms(result.Advice)
	key := proposed.KeyOf(result)
	switch {
	case key == result.Field:
	case r.keepsFields:
		result.Problem = key + ": " + result.Problem
	default:
		result.Field = key
		if result.KeyOf != "" {
			certificate := result
			certificate.Field, certificate.Value = result.KeyOf, ""
			result.KeyOf = proposed.KeyOf(certificate)
		}
	}
	return result
}

// addFile follows addJudged for each of the file's configurations. hasGaps is true if one of those had any.
func (r *report) addFile(file files.File, hasGaps bool) {
	r.skipped += len(file.Skipped)
	for _, why := range file.Skipped {
		r.addGaps(gapIn(file.Path, why))
	}
	status := output.Judged
	switch {
	case len(file.Guarded) == 0:
		status = output.Skipped
	case hasGaps || len(file.Skipped) > 0:
		status = output.JudgedInPart
	}
	r.outcome.Files.All = append(r.outcome.Files.All, output.File{Path: file.Path, Status: status})
}

func (r *report) addUnreadable(err error) {
	r.unreadable++
	r.failures = append(r.failures, err)
	inFile, _ := errors.AsType[files.FileError](err)
	r.outcome.Files.All = append(r.outcome.Files.All, output.File{Path: inFile.Path, Status: output.Unreadable})
}

func (r *report) addGaps(gaps ...output.Gap) {
	for _, gap := range gaps {
		if !r.saidGaps.Has(gap) {
			r.saidGaps.Insert(gap)
			r.outcome.Files.Gaps = append(r.outcome.Files.Gaps, gap)
			r.outcome.NotChecked = append(r.outcome.NotChecked, gap.NotChecked)
		}
	}
}

func (r *report) finish() (*output.Outcome, error) {
	for _, err := range r.failures {
		inFile, _ := errors.AsType[files.FileError](err)
		r.outcome.Failures = append(r.outcome.Failures, output.Failure{File: inFile.Path, Message: err.Error()})
	}
	r.outcome.Tally = r.tally()
	return &r.outcome, errors.Join(r.failures...)
}

func (r *report) tally() string {
	line := fmt.Sprintf("%d judged", r.judged)
	if r.judgedInPart > 0 {
		line += fmt.Sprintf(" (%d only in part, because of placeholders)", r.judgedInPart)
	}
	line += fmt.Sprintf(", %d skipped", r.skipped)
	if r.unreadable > 0 {
		line += fmt.Sprintf(", %d unreadable", r.unreadable)
	}
	return line
}

package preflight

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// publish writes the report with these results. A reporter that keeps running writes only on a change, and once a day.
func (p *Preflight) publish(ctx context.Context, pass *Pass, results rules.Results) error {
	name, err := pass.snapshot.NameToPublishUnder(p.Root.HostName())
	if err != nil {
		return fmt.Errorf("the report was not published: %w", err)
	}
	return p.call(ctx, func(ctx context.Context, client *cluster.Client) error {
		current, err := client.Core.Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			// The last report may be the only record of an encryption key that the file has lost.
			return fmt.Errorf("cannot read the last report on Node %s (--node names another), so none was published: %w", name, err)
		}
		published := facts.ParseReport(current.Annotations[facts.ReportAnnotation])
		pass.snapshot.RecallPatches(published, time.Now())
		report := rules.Report(pass.snapshot, results, time.Now())
		report.IntervalSeconds = p.Interval.Seconds()
		report.Follow(published, pass.snapshot.ReloadsEncryption())
		if p.Interval > 0 && isUpToDate(published, report) {
			return nil
		}
		patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]string{facts.ReportAnnotation: report.Encode()}}})
		_, err = client.Core.Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil {
			return fmt.Errorf("cannot publish the report on Node %s (--node names another): %w", name, err)
		}
		pass.PublishedOn = name
		return nil
	})
}

func isUpToDate(published *facts.Report, report facts.Report) bool {
	if !published.CountsAt(report.Time) || report.Time.Sub(published.Time) >= facts.RefreshAfter {
		return false
	}
	report.Time = published.Time
	return withoutSentences(*facts.ParseReport(report.Encode())) == withoutSentences(*published)
}

// withoutSentences encodes a report for comparison. A sentence may quote an error that differs at every try.
func withoutSentences(report facts.Report) string {
	report.Findings = slices.Clone(report.Findings)
	for i := range report.Findings {
		report.Findings[i].Problem = ""
	}
	return report.Encode()
}

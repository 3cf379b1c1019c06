package preflight

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/nodereport"
)

// Publisher writes a node's report to its Node.
type Publisher struct {
	Nodes corev1client.NodeInterface
	Name  string
	// Interval is set for a reporter that keeps running. That one writes only on a change, and once a day.
	Interval time.Duration
}

// Publish reports whether it wrote.
func (p Publisher) Publish(ctx context.Context, snapshot *node.Snapshot, results rules.Results) (bool, error) {
	report := snapshot.Report(time.Now())
	report.IntervalSeconds = p.Interval.Seconds()
	for _, finding := range results.Capped().Worded() {
		report.Findings = append(report.Findings, nodereport.Finding{
			Rule: finding.Rule, Level: string(finding.Action), Field: finding.Field,
			ConfigDigest: node.ConfigDigest(finding.Rule, finding.Field, snapshot.Config),
		})
	}
	if p.Interval > 0 {
		current, err := p.Nodes.Get(ctx, p.Name, metav1.GetOptions{})
		if err != nil {
			return false, p.failure(err)
		}
		if isUpToDate(current.Annotations[nodereport.Annotation], report) {
			return false, nil
		}
	}

	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]string{nodereport.Annotation: report.Encode()}}})
	if err == nil {
		_, err = p.Nodes.Patch(ctx, p.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	if err != nil {
		return false, p.failure(err)
	}
	return true, nil
}

func (p Publisher) failure(err error) error {
	return fmt.Errorf("cannot publish the report on Node %s (--node names another): %w", p.Name, err)
}

func isUpToDate(annotation string, report nodereport.Report) bool {
	published := nodereport.Parse(annotation)
	if !published.CountsAt(report.Time) || report.Time.Sub(published.Time) >= nodereport.RefreshAfter {
		return false
	}
	report.Time = published.Time
	return report.Encode() == annotation
}

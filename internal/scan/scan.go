// Package scan reads a live cluster, runs the rules on it, and makes the report.
package scan

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Run scans one cluster.
func Run(ctx context.Context, config *rest.Config, policy rules.Policy) (report.Report, error) {
	survey, err := cluster.Take(ctx, config)
	switch {
	case err != nil:
		return report.Report{}, err
	case len(survey.Objects) == 0 && len(survey.Forbidden) > 0:
		return report.Report{}, fmt.Errorf("nothing to judge; could not read (forbidden): %s", strings.Join(survey.Forbidden, ", "))
	case len(survey.Objects) == 0:
		return report.Report{}, errors.New("nothing to judge: kube-system has no kubeadm-config, k3s-serving or rke2-serving")
	}

	var results rules.Results
	for _, object := range survey.Objects {
		results = append(results, rules.EvaluateStored(policy, object, survey.Facts, time.Now())...)
	}
	scanned := report.Of(results)
	scanned.Cluster = overview(survey)
	return scanned, nil
}

func overview(survey *cluster.Survey) *report.Overview {
	summary := &report.Overview{Servers: []report.Server{}, Webhook: string(survey.Webhook), Unread: append([]string{}, survey.Forbidden...)}
	for _, node := range survey.Facts.Servers() {
		server := report.Server{Name: node.Name, Version: text.Line(node.Version), Role: "etcd", Founder: node.Name == survey.Facts.Founder()}
		if node.ControlPlane {
			server.Role = "control-plane"
		}
		summary.Servers = append(summary.Servers, server)
	}
	for _, object := range survey.Objects {
		summary.Checked = append(summary.Checked, object.Name)
	}
	return summary
}

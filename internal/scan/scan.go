// Package scan reads a live cluster, runs the rules on it, and makes the report.
package scan

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Options say what a scan does.
type Options struct {
	// Policy is nil for the installed one.
	Policy *rules.Policy
	// Timeout bounds reading the cluster.
	Timeout time.Duration
}

// Scan is what was found in one cluster.
type Scan struct {
	*cluster.Survey
	Policy  rules.Policy
	Results rules.Results
	// Overview is the rest of the report.
	Overview *report.Overview
}

// Run scans one cluster.
func Run(ctx context.Context, client *cluster.Client, o Options) (*Scan, error) {
	reading, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	survey, err := client.Survey(reading)
	if err != nil {
		return nil, err
	}
	s, now := &Scan{Survey: survey, Overview: describe(survey)}, time.Now()
	s.Policy, s.Overview.Policy = choosePolicy(o.Policy, survey.Installation)

	for _, object := range survey.Objects {
		s.Results = append(s.Results, rules.EvaluateStored(s.Policy, object, survey.Facts, now)...)
	}
	for _, server := range survey.Facts.ControlPlane() {
		s.Results = append(s.Results, rules.EvaluateReport(s.Policy, server, survey.Find(rules.KubeadmConfig), now)...)
	}
	return s, s.requireSomething()
}

func (s *Scan) requireSomething() error {
	switch {
	case len(s.Objects) > 0 || len(s.Results) > 0:
		return nil
	case len(s.Forbidden) > 0:
		return fmt.Errorf("nothing to judge; could not read (forbidden): %s", strings.Join(s.Forbidden, ", "))
	}
	return errors.New("nothing to judge: kube-system has no kubeadm-config, k3s-serving or rke2-serving")
}

// Report returns what to print. target holds the flags that name the cluster in a printed command.
func (s *Scan) Report(target string) report.Report {
	r := report.Of(s.Results)
	r.Cluster, r.Target = s.Overview, target
	return r
}

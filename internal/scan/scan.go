// Package scan reads a live cluster, runs the rules on it, and makes the report.
package scan

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Options say what a scan does.
type Options struct {
	// Policy is nil for the installed one.
	Policy *rules.Policy
	// Timeout bounds reading the cluster.
	Timeout time.Duration
	// Observe is how long to watch a serving Secret, or zero.
	Observe      time.Duration
	Names, Probe bool
}

// Scan is what was found in one cluster.
type Scan struct {
	*cluster.Survey
	Policy  rules.Policy
	Results rules.Results
	// Overview is the rest of the report.
	Overview *output.Overview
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
	if survey.LacksKubeadmConfig {
		s.Results = append(s.Results, rules.EvaluateAbsence(s.Policy, survey.Facts)...)
	}
	if err := s.requireSomething(); err != nil {
		return nil, err
	}
	return s, s.lookFurther(ctx, client, o)
}

// lookFurther does what takes more than one reading.
func (s *Scan) lookFurther(ctx context.Context, client *cluster.Client, o Options) error {
	ctx, cancel := context.WithTimeout(ctx, o.Timeout+o.Observe*time.Duration(len(s.Secrets)))
	defer cancel()
	if o.Names {
		for _, secret := range s.Secrets {
			s.Overview.Names = append(s.Overview.Names, s.listNames(secret, client.Host))
		}
	}
	if o.Probe {
		if err := s.probe(ctx, client); err != nil {
			return err
		}
	}
	if o.Observe > 0 {
		return s.lookForLoops(ctx, client, o.Observe)
	}
	return nil
}

// ErrNothingToJudge is for a cluster of another kind.
var ErrNothingToJudge = errors.New("nothing to judge: kube-system has no kubeadm-config, k3s-serving or rke2-serving")

func (s *Scan) requireSomething() error {
	switch {
	case len(s.Objects) > 0 || len(s.Results) > 0:
		return nil
	case len(s.Forbidden) > 0:
		return fmt.Errorf("nothing to judge; could not read (forbidden): %s", strings.Join(s.Forbidden, ", "))
	}
	return ErrNothingToJudge
}

// Report returns what to print. target holds the flags that name the cluster in a printed command.
func (s *Scan) Report(target string) output.Outcome {
	r := output.Of(s.Results)
	r.Cluster, r.ClusterFlags = s.Overview, target
	return r
}

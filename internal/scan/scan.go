// Package scan reads a live cluster, runs the rules on it, and says what to print.
package scan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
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
	// SkipServers connects to no API server but the kubeconfig's.
	SkipServers bool
	// To is the release of a coming upgrade, "next", or empty.
	To string
	// InUse are the names by which the kubeconfig reaches the cluster. Run fills them in.
	InUse []string
}

// DefaultObserve is long enough to see a loop of one write a second.
const DefaultObserve = 3 * time.Second

// Scan is what was found in one cluster.
type Scan struct {
	*cluster.Survey
	rules.Assessment
	Policy rules.Policy
	// PolicyIsAGuess is true if the defaults stand in for an installed policy that could not be read.
	PolicyIsAGuess bool
	Overview       *output.Overview
	// Incomplete is about something that the user asked for and that failed. It hides none of the results.
	Incomplete error
}

// Run scans one cluster.
func Run(ctx context.Context, client *cluster.Client, o Options) (*Scan, error) {
	reading, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	survey, err := client.Survey(reading, cluster.Depth{AskServers: !o.SkipServers, Kubelets: o.To != ""})
	if err != nil {
		return nil, err
	}

	ctx, cancel = context.WithTimeout(ctx, o.Timeout+o.Observe*time.Duration(len(survey.Secrets)))
	defer cancel()
	var unprobed []rule.NotChecked
	var incomplete error
	if o.Probe {
		unprobed, incomplete = sendProbes(ctx, client, survey)
	}
	if o.Observe > 0 {
		if err := observe(ctx, client, survey, o.Observe); err != nil {
			return nil, err
		}
	}

	o.InUse = []string{client.Host, client.ServerName}
	s, err := Assess(survey, o, time.Now())
	if err != nil {
		return nil, err
	}
	s.NotChecked, s.Incomplete = append(s.NotChecked, unprobed...), incomplete
	return s, nil
}

// Assess judges what was read.
func Assess(survey *cluster.Survey, o Options, now time.Time) (*Scan, error) {
	s := &Scan{Survey: survey}
	var source string
	s.Policy, source, s.PolicyIsAGuess = choosePolicy(o.Policy, survey.Installation)
	notForeseen, err := s.setTarget(o.To)
	if err != nil {
		return nil, err
	}
	s.Assessment = rules.EvaluateCluster(s.Policy, survey.ClusterState, now)
	if err := s.requireSomething(); err != nil {
		return nil, err
	}
	s.NotChecked = slices.Concat(s.NotChecked, notForeseen, s.unread())

	if o.SkipServers && len(s.Facts.ControlPlane()) > 0 {
		s.NotChecked = append(s.NotChecked, rule.NotChecked{Subject: "--ask-servers", Reason: "No API server was asked for its certificate and its keys, because of --ask-servers=false."})
	}
	s.Overview = describe(survey, source, now)
	if o.Names {
		for _, secret := range s.Secrets {
			s.Overview.Names = append(s.Overview.Names, s.listNames(secret, o.InUse))
		}
	}
	return s, nil
}

// ErrNothingToJudge is for a cluster of another kind.
var ErrNothingToJudge = errors.New("nothing to judge: kube-system has no kubeadm-config, k3s-serving or rke2-serving")

func (s *Scan) requireSomething() error {
	switch {
	case len(s.Objects) > 0 || len(s.Results) > 0:
		return nil
	case s.AdminRefused:
		return errors.New("admin.conf is refused, so the ClusterRoleBinding kubeadm:cluster-admins is probably gone, and an upgrade would fail; " +
			"use --kubeconfig /etc/kubernetes/super-admin.conf on the first node, and see docs/runbooks.md#what-kubeadm-needs")
	case len(s.Forbidden) > 0:
		return fmt.Errorf("nothing to judge; could not read (forbidden): %s", strings.Join(s.Forbidden, ", "))
	}
	return ErrNothingToJudge
}

func (s *Scan) unread() []rule.NotChecked {
	var entries []rule.NotChecked
	// What a rule needs has an entry already.
	others := slices.DeleteFunc(slices.Clone(s.Forbidden), func(what string) bool { return s.Facts.Missed(facts.Evidence(what)) != "" })
	if forbidden := strings.Join(others, ", "); forbidden != "" {
		entries = append(entries, rule.NotChecked{
			Subject: forbidden, Reason: "Could not read (forbidden): " + forbidden + ".", Remedy: "Run it as a user who may: certlatch scan --kubeconfig FILE",
		})
	}
	if s.PolicyIsAGuess {
		entries = append(entries, rule.NotChecked{
			Subject: "policy", Reason: "The installed policy, if there is one, could not be read, so the defaults were used.", Remedy: "Give it in a file: certlatch scan --policy FILE",
		})
	}
	return entries
}

// Outcome returns what to print.
func (s *Scan) Outcome(target shell.Target) output.Outcome {
	outcome := output.Of(s.Results)
	outcome.NotChecked, outcome.Cluster, outcome.Target = s.NotChecked, s.Overview, target
	return outcome
}

// setTarget goes by kubeadm-config, or else by the oldest server: halfway through an upgrade, some are at the target already.
func (s *Scan) setTarget(to string) (notChecked []rule.NotChecked, err error) {
	current, subject := s.Facts.OldestVersion(), "The cluster"
	if stored := s.Find(rules.KubeadmConfig); stored != nil {
		current, subject = stored.KubernetesVersion(), rules.KubeadmConfig
	}
	s.UpgradeTo, notChecked, err = rules.Target(to, current, subject)
	return notChecked, err
}

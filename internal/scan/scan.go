// Package scan reads a live cluster, runs the rules on it, and says what to print.
package scan

import (
	"cmp"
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
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Options say what a scan does.
type Options struct {
	// Policy is nil for the installed one.
	Policy *rules.Policy
	// Timeout bounds each round of requests.
	Timeout time.Duration
	// Observe is how long to watch a serving Secret, or zero.
	Observe      time.Duration
	Names, Probe bool
	// SkipServers connects to no API server but the kubeconfig's.
	SkipServers bool
	// To is the release of a coming upgrade, "next", or empty.
	To string
	// Node is what preflight read on the node where it runs, or nil.
	Node *node.Snapshot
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
	survey, err := client.Survey(ctx, cluster.Depth{AskServers: !o.SkipServers, Upgrade: o.To != "", Timeout: o.Timeout})
	if err != nil {
		return nil, err
	}
	var unprobed []rule.NotChecked
	var probeFailure error
	if o.Probe {
		unprobed, probeFailure = sendProbes(ctx, client, survey, o.Timeout)
	}
	observe(ctx, client, survey, o)

	o.InUse = []string{client.Host, client.ServerName}
	s, err := Assess(survey, o, time.Now())
	if err != nil {
		return nil, err
	}
	s.NotChecked, s.Incomplete = append(s.NotChecked, unprobed...), cmp.Or(probeFailure, s.Incomplete)
	return s, nil
}

// Assess judges what was read.
func Assess(survey *cluster.Survey, o Options, now time.Time) (*Scan, error) {
	s := &Scan{Survey: survey}
	s.Node = o.Node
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
	s.Incomplete = s.whyIncomplete(o.To)
	s.NotChecked = slices.Concat(s.NotChecked, notForeseen, s.unread())

	if o.SkipServers && len(s.Facts.ControlPlane()) > 0 {
		s.NotChecked = append(s.NotChecked, rule.NotChecked{Subject: "--ask-servers", IsInAnswer: true, Reason: "No API server was asked for its certificate and its keys, because of --ask-servers=false."})
	}
	s.Overview = describe(survey, source, now)
	if o.Names {
		for _, secret := range s.Secrets {
			s.Overview.Names = append(s.Overview.Names, s.listNames(secret, o.InUse))
		}
	}
	return s, nil
}

// whyIncomplete is nil if the exit status may follow the findings. An upgrade that is blocked is so whatever else failed.
func (s *Scan) whyIncomplete(to string) error {
	switch {
	case to == "":
		return s.Failure
	case s.Results.Action() == rules.Deny:
		return nil
	case s.Answer == nil:
		return errors.New("cannot tell which release comes next; name it, as in --to 1.34")
	case s.Answer.Verdict == rules.CannotTell:
		return cmp.Or(s.Failure, errors.New("cannot tell whether anything blocks the upgrade without reading kubeadm-config, the Nodes and the Pods in kube-system"))
	}
	return nil
}

// ErrNothingToJudge is for a cluster of another kind.
var ErrNothingToJudge = errors.New("nothing to judge: kube-system has no kubeadm-config, k3s-serving or rke2-serving")

func (s *Scan) requireSomething() error {
	switch {
	case len(s.Objects) > 0 || len(s.Results) > 0 || s.Node != nil:
		return nil
	case s.AdminRefused:
		return errors.New("admin.conf is refused, so the ClusterRoleBinding kubeadm:cluster-admins is probably gone, and an upgrade would fail; " +
			"use --kubeconfig /etc/kubernetes/super-admin.conf on the first node, and see certlatch rules kubeadm-needs")
	case s.Answer != nil && (s.Facts.CouldNotRead(facts.StoredConfig) || s.Facts.HasK3sOrRKE2()):
		return nil
	case s.Failure != nil:
		return s.Failure
	case len(s.Forbidden) > 0:
		return fmt.Errorf("nothing to judge; could not read (forbidden): %s", strings.Join(s.Forbidden, ", "))
	}
	return ErrNothingToJudge
}

func isNeededByARule(what string) bool {
	return slices.ContainsFunc(rules.All(), func(info rule.Info) bool { return slices.Contains(info.Needs, facts.Evidence(what)) })
}

func (s *Scan) unread() []rule.NotChecked {
	var entries []rule.NotChecked
	// What a rule needs has an entry already.
	others := slices.DeleteFunc(slices.Clone(s.Forbidden), isNeededByARule)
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
func (s *Scan) Outcome(destination shell.Destination) output.Outcome {
	outcome := output.Of(s.Results)
	outcome.NotChecked, outcome.Cluster, outcome.Answer, outcome.Destination = s.NotChecked, s.Overview, s.Answer, destination
	if s.Failure != nil {
		outcome.Failures = []output.Failure{{Message: s.Failure.Error()}}
	}
	return outcome
}

// setTarget goes by the oldest server: half way through an upgrade, some are at the new release already.
func (s *Scan) setTarget(to string) (notChecked []rule.NotChecked, err error) {
	subject := "The cluster"
	if s.Find(rules.KubeadmConfig) != nil {
		subject = rules.KubeadmConfig
	}
	s.UpgradeTo, notChecked, err = rules.Target(to, s.OldestVersion(), subject)
	return notChecked, err
}

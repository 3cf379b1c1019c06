package scan

import (
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// choosePolicy also says where the policy comes from.
func choosePolicy(given *rules.Policy, installed cluster.Installation) (policy rules.Policy, source string, isAGuess bool) {
	switch {
	case given != nil:
		return *given, "from --policy", false
	case installed.Policy != nil:
		return *installed.Policy, "the installed one, from ConfigMap " + installed.Namespace + "/" + installed.Name, false
	case installed.PolicyFault != nil:
		return rules.DefaultPolicy(), "the defaults, because this release cannot read the installed one: " + text.Line(installed.PolicyFault.Error()), true
	case installed.State != cluster.WebhookAbsent:
		return rules.DefaultPolicy(), "the defaults, because no installed one could be read", true
	}
	return rules.DefaultPolicy(), output.DefaultPolicy, false
}

func describe(survey *cluster.Survey, policySource string, now time.Time) *output.Overview {
	overview := &output.Overview{
		Servers: []output.Server{}, Checked: []string{}, Unread: append([]string{}, survey.Forbidden...), Policy: policySource,
		IsInstalled: len(survey.Installation.Guards) > 0, Webhook: string(survey.Installation.State), Installation: describeInstallation(survey, now), Now: now,
	}
	for _, node := range survey.Facts.Servers() {
		overview.Servers = append(overview.Servers, describeServer(node, survey, now))
	}
	for _, object := range survey.Objects {
		overview.Checked = append(overview.Checked, object.Name)
		last := lastSeen(object, survey.Observations)
		overview.LastWrites = append(overview.LastWrites, output.LastWrite{Object: last.Name, Manager: text.Line(last.Manager()), Time: last.Written.UTC()})
		if outcome := survey.Probes[object.Name]; outcome != nil {
			overview.Probed, overview.Answers = append(overview.Probed, object.Name), overview.Answers || outcome.Answered()
		}
	}
	return overview
}

// lastSeen brings an object up to the last version that was stored while the scan watched.
func lastSeen(object *rules.Object, observations []rules.Observation) *rules.Object {
	for _, observation := range observations {
		for _, sighting := range observation.Sightings {
			if sighting.Object.Name == object.Name {
				object = sighting.Object
			}
		}
	}
	return object
}

func describeServer(node facts.Server, survey *cluster.Survey, now time.Time) output.Server {
	server := output.Server{
		Name: node.Name, Version: text.Line(node.Version), Running: text.Line(node.RunningVersion()), Role: "etcd", NotReady: node.NotReady,
		State: stateOf(node), Expires: node.FirstExpiry(now).UTC(), HasPods: node.Pods != nil, Answered: node.Served() != nil,
	}
	server.Founder = node.Name == survey.Facts.Founder() && survey.Facts.Missed(facts.DiscoveryInfo) == ""
	if node.ControlPlane {
		server.Role = "control-plane"
	}
	if node.Report != nil {
		holding := rules.FindingsThatHold(node.Report, survey.Find(rules.KubeadmConfig))
		server.Report = &output.NodeReport{
			Time: node.Report.Time, Counts: node.Report.CountsAt(now), Overdue: node.Report.OverdueAt(now), Partial: node.Report.IsPartial(),
			Findings: len(holding), SetAside: len(node.Report.Findings) - len(holding),
		}
		for _, finding := range holding {
			if finding.KeyOf == "" {
				server.Report.Problems++
			}
		}
	}
	return server
}

func describeInstallation(survey *cluster.Survey, now time.Time) *output.Installation {
	installed := survey.Installation
	if installed.Name == "" {
		return nil
	}
	described := &output.Installation{Pods: (*output.Pods)(installed.Pods), Latch: installed.Latch}
	if installed.Policy != nil {
		described.Mode = installed.Policy.Mode
	}
	if installed.Agent != nil {
		// A pod that runs has not yet shown that it can publish. A report that was just made by hand hides the agent's.
		var reporting int32
		for _, node := range survey.Facts.ControlPlane() {
			if node.Report != nil && (node.Report.IntervalSeconds > 0 && !node.Report.OverdueAt(now) || now.Sub(node.Report.Time) < time.Hour) {
				reporting++
			}
		}
		described.Agent = &output.Pods{Ready: min(installed.Agent.Ready, reporting), Wanted: installed.Agent.Wanted}
	}
	return described
}

func stateOf(node facts.Server) string {
	switch {
	case node.NotReady:
		return "down"
	case node.EtcdFault != "":
		return "etcd down"
	case node.DownPods() != nil:
		return strings.Join(node.DownPods(), ",") + " down"
	}
	return "up"
}

package scan

import (
	"time"

	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// choosePolicy also says where the policy comes from.
func choosePolicy(given *rules.Policy, installed cluster.Installation) (rules.Policy, string) {
	switch {
	case given != nil:
		return *given, "from --policy"
	case installed.Policy != nil:
		return *installed.Policy, "the installed one, from ConfigMap " + installed.Namespace + "/" + installed.Name
	case installed.PolicyFault != nil:
		return rules.DefaultPolicy(), "the defaults, because this release cannot read the installed one: " + text.Line(installed.PolicyFault.Error())
	case installed.State != cluster.WebhookAbsent:
		return rules.DefaultPolicy(), "the defaults, because no installed one could be read"
	}
	return rules.DefaultPolicy(), "the defaults"
}

func describe(survey *cluster.Survey) *output.Overview {
	overview := &output.Overview{
		Servers: []output.Server{}, Checked: []string{}, Unread: append([]string{}, survey.Forbidden...),
		Webhook: string(survey.Installation.State), Installation: describeInstallation(survey.Installation),
	}
	for _, node := range survey.Facts.Servers() {
		overview.Servers = append(overview.Servers, describeServer(node, survey))
	}
	for _, object := range survey.Objects {
		overview.Checked = append(overview.Checked, object.Name)
		overview.LastWrites = append(overview.LastWrites, lastWrite(object))
	}
	return overview
}

func lastWrite(object *rules.Object) output.LastWrite {
	return output.LastWrite{Object: object.Name, Manager: text.Line(object.Manager()), Time: object.Written.UTC()}
}

// noteWrite brings the overview up to a version that was stored while the scan watched.
func (s *Scan) noteWrite(object *rules.Object) {
	for i, write := range s.Overview.LastWrites {
		if write.Object == object.Name {
			s.Overview.LastWrites[i] = lastWrite(object)
		}
	}
}

func describeServer(node rule.Node, survey *cluster.Survey) output.Server {
	server := output.Server{Name: node.Name, Version: text.Line(node.Version), Role: "etcd", Founder: node.Name == survey.Facts.Founder()}
	if node.ControlPlane {
		server.Role = "control-plane"
	}
	if node.Report != nil {
		now, holding := time.Now(), rules.FindingsThatHold(node.Report, survey.Find(rules.KubeadmConfig))
		server.Report = &output.NodeReport{
			Time: node.Report.Time, Counts: node.Report.CountsAt(now), Overdue: node.Report.OverdueAt(now), Partial: node.Report.IsPartial(),
			Findings: len(holding), SetAside: len(node.Report.Findings) - len(holding),
		}
	}
	return server
}

func describeInstallation(installed cluster.Installation) *output.Installation {
	if installed.Name == "" {
		return nil
	}
	described := &output.Installation{Pods: (*output.Pods)(installed.Pods), Latch: installed.Latch, Agent: (*output.Pods)(installed.Agent)}
	if installed.Policy != nil {
		described.Mode = installed.Policy.Mode
	}
	return described
}

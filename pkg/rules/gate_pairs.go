package rules

import (
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/pkiname"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// standing is what is known of one node's copy of a configuration's etcd pair. No policy changes it.
type standing struct {
	// reported is true if a current report shows the pair, and named if the pair is named after the node.
	reported, named bool
	// against says why the pair is missing or doubtful. It ends a sentence that starts with the node's name.
	against string
}

func (s standing) works() bool { return s.against == "" && (s.reported || s.named) }

// harmToNodes names a node whose pair works now, and would be missing or doubtful under the candidate.
// A guess is held to more: nothing may speak against it anywhere, and it may not replace what a report shows.
func (g *gate) harmToNodes(candidate rule.Candidate) string {
	if candidate.Config.External == nil || g.inUse.External == nil {
		return ""
	}
	before, after := g.standings(g.inUse), g.standings(candidate.Config)
	isRepair := candidate.Inferred || candidate.Repair.Field != ""
	for i, server := range g.env.Facts.ControlPlane() {
		var harm string
		switch {
		case after[i].against != "" && (before[i].works() || isRepair):
			harm = after[i].against
		case candidate.Inferred && before[i].reported && before[i].works() && !after[i].works():
			harm = "reports the stored pair, but not this one"
		default:
			continue
		}
		return text.Show(server.Name) + " " + harm + "." + g.env.Facts.NoteOnDownNodes(server.Name)
	}
	return ""
}

// standings has one entry for each control-plane node, in their order.
func (g *gate) standings(config *kubeadmconfig.Config) []standing {
	etcd, now := config.External, g.env.Now
	owner := kubeadm.NodeNamedIn(etcd.CertFile, g.env.Facts)

	var all []standing
	for _, server := range g.env.Facts.ControlPlane() {
		s := standing{reported: true, named: server.Name == owner}
		for _, file := range []string{etcd.KeyFile, etcd.CertFile} {
			_, presence := server.Report.Lookup(file, now)
			s.reported = s.reported && presence == facts.Present
			switch doubt := server.Report.Doubt(file, now); {
			case presence == facts.Missing:
				s.against = "does not have it"
			case presence == facts.Expired:
				s.against = "has a copy that has expired"
			case doubt != "":
				s.against = doubt
			}
		}
		if s.against == "" && reportedUnusable(server.Report, config) {
			s.against = "reported that it cannot use its copy, which may be from another CA"
		}
		all = append(all, s)
	}
	return all
}

// reportedUnusable reports whether a node had the certificate when it last looked, and found fault with it.
func reportedUnusable(report *facts.Report, config *kubeadmconfig.Config) bool {
	if report == nil {
		return false
	}
	etcd := config.External
	cert, certPresence := report.Lookup(etcd.CertFile, report.Time)
	_, keyPresence := report.Lookup(etcd.KeyFile, report.Time)
	_, caPresence := report.Lookup(etcd.CAFile, report.Time)

	// A node names the key of every sound client certificate, if it could read the CA and the two names go together.
	certName, keyName := pkiname.Parse(etcd.CertFile), pkiname.Parse(etcd.KeyFile)
	shouldNameKey := certPresence == facts.Present && keyPresence == facts.Present && caPresence == facts.Present &&
		certName.Dir == keyName.Dir && certName.Stem == keyName.Stem
	if cert.Refused || shouldNameKey && cert.Key == "" {
		return true
	}
	return slices.ContainsFunc(report.Findings, func(f facts.ReportedFinding) bool {
		return f.Level == string(rule.Deny) && isAboutThePair(f.Field) && holds(f, config)
	})
}

func isAboutThePair(field string) bool {
	return field == kubeadmconfig.CertFileField || field == kubeadmconfig.KeyFileField
}

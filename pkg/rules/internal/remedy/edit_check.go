package remedy

import (
	"cmp"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// EditCheck decides whether a configuration is safe to store. The latch, fix and every advised edit pass through it.
type EditCheck struct {
	// Stored is nil before a creation. InUse has the etcd key pair that the nodes would go on with.
	Stored, InUse *kubeadmconfig.Config
	// Written is when Stored was last written, or zero.
	Written time.Time
	Engine

	// verdicts are by the edit's id. Each takes a run of all rules, so their number is bounded.
	verdicts map[string]string
}

// Engine is what an EditCheck asks of the rules.
type Engine interface {
	// DeniedBy returns the rules that would deny a person's write of a candidate.
	// It leaves out the findings that would be there without the edit too.
	DeniedBy(candidate *kubeadmconfig.Config) []string
	// OwnerOf returns the Node after which a file is named, or "".
	OwnerOf(file string) string
	// DeniesPair reports whether a report has a denial that holds for a configuration's etcd key pair.
	DeniesPair(*facts.Report, *kubeadmconfig.Config) bool
}

const maxVerdicts = 32

// objection says, in sentences, what an edit would make worse. It is empty if the edit passes.
func (c *EditCheck) objection(e Edit, s *Situation) string {
	verdict, isKnown := c.verdicts[e.id]
	switch {
	case isKnown:
		return verdict
	case len(c.verdicts) >= maxVerdicts:
		return "there are too many findings to check that."
	case c.verdicts == nil:
		c.verdicts = map[string]string{}
	}
	verdict = cmp.Or(c.harmToNodes(e, s), c.missingEvidence(e, s))
	if verdict == "" {
		if ids := c.DeniedBy(e.config); len(ids) > 0 {
			verdict = text.List(ids) + " would object."
		}
	}
	c.verdicts[e.id] = verdict
	return verdict
}

// missingEvidence refuses an edit that rests on what could not be read.
func (c *EditCheck) missingEvidence(e Edit, s *Situation) string {
	switch {
	case e.setsPair && len(s.Facts.ControlPlane()) == 0:
		return "without the Nodes, nothing shows that it fits every control-plane node."
	case !e.isGuess:
		return ""
	case s.Facts.Missed(facts.DiscoveryInfo) != "":
		return "without cluster-info, nothing shows which node ran kubeadm init."
	case c.Stored == nil || c.Stored.External == nil || c.Stored.External.CertFile == e.config.External.CertFile:
		return ""
	}
	// A join copies the key pair to the path that is stored at the time.
	for i, after := range c.Standings(e.config, s.Facts, s.Now) {
		if server := s.Facts.ControlPlane()[i]; !after.Works() && server.Created.After(c.Written) {
			return text.Show(server.Name) + " may have joined while the other path was stored, and would then lack it."
		}
	}
	return ""
}

// Standing is what is known of one node's copy of a configuration's etcd key pair. No policy changes it.
type Standing struct {
	// reported is true if a current report shows the key pair, and named if the key pair is named after the node.
	reported, named bool
	// Doubt says why the key pair is missing or doubtful. It ends a sentence that starts with the node's name.
	Doubt string
}

// Works reports whether the node is known to have a usable copy.
func (s Standing) Works() bool { return s.Doubt == "" && (s.reported || s.named) }

// harmToNodes names a node whose key pair works now, and would be missing or doubtful after the edit.
// An inferred edit is also refused if any node has a doubt, or if it replaces what a report shows.
func (c *EditCheck) harmToNodes(e Edit, s *Situation) string {
	if e.config.External == nil || c.InUse.External == nil {
		return ""
	}
	before, after := c.Standings(c.InUse, s.Facts, s.Now), c.Standings(e.config, s.Facts, s.Now)
	for i, server := range s.Facts.ControlPlane() {
		var harm string
		switch {
		case after[i].Doubt != "" && (before[i].Works() || e.isGuess || e.repair.Field != ""):
			harm = after[i].Doubt
		case e.isGuess && before[i].reported && before[i].Works() && !after[i].Works():
			harm = "reports the stored key pair, but not this one"
		default:
			continue
		}
		return text.Show(server.Name) + " " + harm + "." + s.Facts.NoteOnDownNodes(server.Name)
	}
	return ""
}

// Standings has one entry for each control-plane node, in their order.
func (c *EditCheck) Standings(config *kubeadmconfig.Config, known facts.Facts, now time.Time) []Standing {
	etcd, owner := config.External, c.OwnerOf(config.External.CertFile)
	var all []Standing
	for _, server := range known.ControlPlane() {
		s := Standing{reported: true, named: server.Name == owner}
		for _, file := range []string{etcd.KeyFile, etcd.CertFile} {
			_, presence := server.Report.Lookup(file, now)
			s.reported = s.reported && presence == facts.Present
			switch doubt := server.Report.Doubt(file, now); {
			case presence == facts.Missing:
				s.Doubt = "does not have it"
			case presence == facts.Expired:
				s.Doubt = "has a copy that has expired"
			case doubt != "":
				s.Doubt = doubt
			}
		}
		if s.Doubt == "" && server.Report != nil && (server.Report.HasUnusablePair(etcd) || c.DeniesPair(server.Report, config)) {
			s.Doubt = "reported that it cannot use its copy, which may be from another CA"
		}
		all = append(all, s)
	}
	return all
}

// Keeps is the latch's check. It says why the stored key pair may not replace an upload's, or is empty.
func (c *EditCheck) Keeps(kept *kubeadmconfig.Config, known facts.Facts, now time.Time) string {
	return c.objection(Edit{config: kept, setsPair: true}, &Situation{Facts: known, Now: now})
}

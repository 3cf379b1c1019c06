package remedy

import (
	"fmt"
	"path"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// Edit is a change to kubeadm-config. It holds both the advice and the resulting configuration, so that what is
// checked is what is advised.
type Edit struct {
	config *kubeadmconfig.Config
	// id tells one edit from another. action completes "Do not ...", and says is the advice.
	id, action, says string
	// isGuess is true if no report shows that every node has its files.
	setsPair, isGuess    bool
	repair, pairedRepair Repair
}

func newEdit(config *kubeadmconfig.Config, action, says string, more ...any) Edit {
	return Edit{config: config, id: fmt.Sprint(says, more), action: action, says: says}
}

func (e Edit) refusal(s *Situation) string {
	if objection := s.EditCheck.objection(e, s); objection != "" {
		return "Do not " + e.action + ": " + objection
	}
	return ""
}

func (e Edit) words(*Situation) string { return e.says }
func (e Edit) repairs() [2]Repair      { return [2]Repair{e.repair, e.pairedRepair} }

// Pair is etcd's client certificate and its key, as paths.
type Pair struct{ Cert, Key string }

// Basis is why every control-plane node is believed to have a key pair.
type Basis int

// The bases, from the strongest.
const (
	Reported Basis = iota
	// Founders is the founder's key pair, and FoundersProbably the same under a name that may be spelt otherwise.
	Founders
	FoundersProbably
	// Stored is the key pair that an edit would replace.
	Stored
)

// UsePair stores another key pair in etcd.external. field is the half that the finding is about.
func UsePair(config *kubeadmconfig.Config, field string, to Pair, basis Basis, known facts.Facts) Edit {
	from := config.External
	repairs := []Repair{
		{kubeadmconfig.CertFileField, from.CertFile, to.Cert, basis == Reported},
		{kubeadmconfig.KeyFileField, from.KeyFile, to.Key, basis == Reported},
	}
	other := ", with its key "
	if field == kubeadmconfig.KeyFileField {
		repairs[0], repairs[1], other = repairs[1], repairs[0], ", with its certificate "
	}
	use, publish := text.Show(repairs[0].To)+other+text.Show(path.Base(repairs[1].To)), Publish{}.words(nil)
	e := Edit{
		config: config.WithEtcdPair(to.Cert, to.Key), id: fmt.Sprint(to, basis),
		action:   "store " + text.Show(to.Cert) + " instead",
		setsPair: basis != Stored, isGuess: basis == Founders || basis == FoundersProbably,
	}
	switch basis {
	case Reported:
		e.says = "Use " + use + ". Every control-plane node reports that key pair." + known.NoteOnDownControlPlane()
	case Founders:
		e.says = "Use " + use + ". That is the key pair of the node that ran kubeadm init, " +
			"so the others probably have it. " + publish
	case FoundersProbably:
		e.says = "Use the key pair of the node that ran kubeadm init. It is probably " + text.Show(to.Cert) +
			", but check the name on that node. " + publish
	case Stored:
		e.action = "go back to " + text.Show(repairs[0].To)
		e.says = "Keep " + text.Show(repairs[0].To) + ", which is stored now. " + publish
	}
	if basis <= Founders {
		e.repair, e.pairedRepair = repairs[0], repairs[1]
	}
	return e
}

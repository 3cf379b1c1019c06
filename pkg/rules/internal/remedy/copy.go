package remedy

import (
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// CopyEtcdFiles takes etcd's files from a node that reports them to those that may lack them.
type CopyEtcdFiles struct{ Files []string }

func (c CopyEtcdFiles) ends(s *Setting) (from string, to []string) {
	for _, server := range s.Facts.ControlPlane() {
		lacks := slices.ContainsFunc(c.Files, func(file string) bool {
			_, presence := server.Report.Lookup(file, s.Now)
			return presence != facts.Present
		})
		isFaulted := func(other *Fault) bool {
			return slices.Contains(other.Nodes, server.Name) && facts.Overlap(other.Files, c.Files)
		}
		if lacks {
			to = append(to, server.Name)
			continue
		}
		// A report names the key of each sound client certificate. A CA comes alone.
		cert, _ := server.Report.Lookup(c.Files[0], s.Now)
		isSound := !cert.Refused && (cert.Key != "" || len(c.Files) == 1) && s.first(isFaulted) == ""
		if isSound && (from == "" || s.Facts.Server(from).NotReady) {
			from = server.Name
		}
	}
	return from, to
}

func (c CopyEtcdFiles) refusal(s *Setting) string {
	if from, to := c.ends(s); from == "" || to == nil {
		return "No node reports a sound copy that another lacks."
	}
	return ""
}

func (c CopyEtcdFiles) words(s *Setting) string {
	from, to := c.ends(s)
	return fmt.Sprintf("Copy %s from %s to %s, but over no copy that works. Then run certlatch preflight --publish there.%s",
		text.List(c.Files), text.Show(from), text.List(to), s.Facts.NoteOnDownNodes(from))
}

// CopyKeys replaces the token key, or the cluster's CA, on the odd nodes with that of the sound ones.
type CopyKeys struct {
	IsCA       bool
	Sound, Odd []string
}

// source returns a sound node that reports the files, and no finding on any file.
func (c CopyKeys) source(s *Setting) string {
	for _, name := range c.Sound {
		server := s.Facts.Server(name)
		isFaulted := func(other *Fault) bool { return other.Files != nil && slices.Contains(other.Nodes, name) }
		if keys := server.KeysAt(s.Now); keys != nil && (keys.HasCAKey || !c.IsCA) && !server.Report.Cut && !server.NotReady && s.first(isFaulted) == "" {
			return name
		}
	}
	return ""
}

func (c CopyKeys) refusal(s *Setting) string {
	isVouchedFor := func(name string) bool {
		trusts, _ := s.Facts.Discovery().Trusts(s.Facts.Server(name), s.Now)
		return trusts
	}
	switch source := c.source(s); {
	case 2*len(c.Sound) <= len(s.Facts.ControlPlane()):
		return "There is no majority of the control-plane nodes to copy from."
	case source == "":
		return "No node reports sound files to copy. " + Publish{}.words(s)
	case !c.IsCA:
		return Restart{kubeadmconfig.APIServer, c.Odd}.refusal(s)
	case !isVouchedFor(source) || slices.ContainsFunc(c.Odd, isVouchedFor):
		return "A majority is not enough, and cluster-info does not show that its CA alone is the cluster's."
	}
	return ""
}

func (c CopyKeys) words(s *Setting) string {
	files, then := "sa.key and sa.pub", "Then restart the API server and the controller manager there, and any pod that still gets 401."
	if c.IsCA {
		files, then = "ca.crt and ca.key", "Then run certlatch preflight there, which says what to sign again."
	}
	return fmt.Sprintf("Copy %s from %s to %s, and keep a backup of each file that you replace. %s", files, text.Show(c.source(s)), text.List(c.Odd), then)
}

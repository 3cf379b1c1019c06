package remedy

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// WriteManifests has kubeadm write this node's three Kubernetes pods again from what is stored, which restarts them.
type WriteManifests struct{}

func (WriteManifests) refusal(s *Setting) string {
	const doNot = "Do not write the manifests again: "
	if s.Node == nil {
		return CheckThatNode.lead
	}
	for _, component := range s.Node.Config.Components()[:3] {
		if running := s.Node.Pods[component.Name].Version(); running == "" || running != s.Node.Config.KubernetesVersion {
			return doNot + component.Name + " does not run the stored release."
		}
	}
	if ids := s.fault.Gate.Faulting(); len(ids) > 0 {
		return doNot + text.List(ids) + " would object to what is stored."
	}
	if len(s.Node.Unread) > 0 || s.Facts.Missed(facts.Nodes) != "" {
		return doNot + "not everything could be read."
	}
	return cmp.Or(s.first(func(other *Fault) bool { return other.Denies || other.Loses }), Restart{Component: kubeadmconfig.APIServer}.refusal(s))
}

func (WriteManifests) words(*Setting) string {
	return "To apply it now, have kubeadm write this node's manifests again, while the other servers are healthy."
}

func (WriteManifests) script(*Setting) shell.Script {
	return shell.Script{{"kubeadm", "upgrade", "node", "phase", "control-plane", "--certificate-renewal=false", "--etcd-upgrade=false"}}
}

// Restart restarts one component on some nodes, or on this node if it names none.
type Restart struct {
	Component string
	Nodes     []string
}

func (r Restart) refusal(s *Setting) string {
	if r.Nodes == nil {
		return r.refusalHere(s)
	}
	for _, name := range r.Nodes {
		server := s.Facts.Server(name)
		if keys := server.KeysAt(s.Now); keys == nil || keys.Encryption == nil || server.Report.Cut {
			return "Do not restart yet: not all that " + text.Show(name) + " would load is known. " + Publish{name}.words(s)
		}
		if _, isSafe := server.KeyLostByRestart(); !isSafe && r.Component == kubeadmconfig.APIServer {
			return "Do not restart yet: the API server on " + text.Show(name) + " may hold the last copy of an encryption key."
		}
	}
	return s.first(func(other *Fault) bool { return other.Files != nil && facts.Overlap(other.Nodes, r.Nodes) })
}

func (r Restart) refusalHere(s *Setting) string {
	if s.Node == nil {
		return CheckThatNode.lead
	}
	loaded := s.Node.FilesLoadedBy(r.Component)
	if first := s.first(func(other *Fault) bool { return facts.Overlap(other.Files, loaded) }); first != "" {
		return "Do not restart " + called[r.Component] + " yet. " + first
	}
	if r.Component == kubeadmconfig.APIServer && !s.Node.RunsWithItsEncryptionFile() {
		return "Do not restart the API server yet: its encryption file may have changed since it started."
	}
	return ""
}

var called = map[string]string{
	kubeadmconfig.APIServer: "the API server", kubeadmconfig.ControllerManager: "the controller manager",
	kubeadmconfig.Scheduler: "the scheduler", kubeadmconfig.Etcd: "etcd",
}

func (r Restart) words(*Setting) string {
	return "Restart " + called[r.Component] + " on " + text.List(r.Nodes) + ", one node at a time."
}

// thenRestart words the restarts that follow new files on this node. Each has its own guard, and a refusal takes its place.
func thenRestart(components []string, s *Setting) (sentences string) {
	var safe []string
	for _, component := range sets.List(sets.New(components...).Delete("")) {
		if refusal := (Restart{Component: component}).refusal(s); refusal != "" {
			sentences += " " + refusal
		} else {
			safe = append(safe, called[component])
		}
	}
	if len(safe) > 0 {
		sentences = " Then restart " + text.Join(safe) + " on this node, while the other servers are healthy." + sentences
	}
	return sentences
}

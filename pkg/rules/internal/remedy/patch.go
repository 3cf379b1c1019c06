package remedy

import (
	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/internal/text"
)

// RemoveName takes a name off the serving Secret.
type RemoveName struct {
	Name string
	// Need says why a server needs it, and is empty if the rules accept its removal.
	Need string
}

func (r RemoveName) refusal(*Setting) string {
	if r.Need != "" {
		return "Do not remove it: " + r.Need + "."
	}
	return ""
}

func (RemoveName) words(*Setting) string {
	return "Remove the annotation, and add names with --tls-san."
}

// RepairName is a RemoveName that fix carries out, because the name can only do harm.
type RepairName struct{ RemoveName }

func (r RepairName) repairs() [2]Repair {
	return [2]Repair{{Field: "metadata.annotations", From: r.Name, Proven: true}}
}

// PointClusterInfo gives cluster-info another address, as host:port.
type PointClusterInfo struct{ Endpoint string }

func (p PointClusterInfo) refusal(s *Setting) string {
	switch lacking, unknown := s.Facts.CertificatesWithout(hostname.Of(p.Endpoint), s.Now); {
	case len(lacking) > 0:
		return "Leave it for now: apiserver.crt lacks that name on " + text.List(lacking) + "." + s.Facts.NoteOnDownNodes(lacking...)
	case !s.Facts.Answers(p.Endpoint):
		return "Nothing shows that " + text.Show(p.Endpoint) + " answers. If it does, run this again with a kubeconfig that uses it."
	case len(unknown) > 0 || len(s.Facts.ControlPlane()) == 0:
		return "Not every API server's certificate is known to have that name. " + Publish(unknown).words(s)
	}
	return ""
}

func (PointClusterInfo) words(s *Setting) string {
	return "The endpoint answers, and every API server's certificate has its name, so update cluster-info." + s.Facts.NoteOnDownControlPlane()
}

func (p PointClusterInfo) script(*Setting) shell.Script {
	const pipe = shell.Syntax("|")
	return shell.Script{{
		"kubectl", "-n", "kube-public", "get", "configmap", "cluster-info", "-o", "json", pipe,
		"sed", `s|server: https*://[^ \"]*|server: https://` + p.Endpoint + "|", pipe, "kubectl", "replace", "-f", "-",
	}}
}

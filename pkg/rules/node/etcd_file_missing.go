package node

import (
	"path"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/pkiname"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// EtcdFileMissingRule is the ID of the rule that sees, on one node, what the reports show of a stored path.
const EtcdFileMissingRule = "etcd-file-missing"

var etcdFileMissing = rule.Rule[*Snapshot]{
	Info: rule.Info{
		ID:      EtcdFileMissingRule,
		Levels:  []rule.Level{rule.Deny},
		Summary: "A file that the configuration names, or that kubeadm expects for local etcd, is missing on this node.",
		Doc: `kubeadm upgrade opens these files on each node. Symbolic links count, so the links that newer kubespray makes
for every control-plane name pass. The finding lists look-alikes in the same directory, such as ca.pem for ca.crt
or this node's own pair.`,
	},
	State: func(s *Snapshot, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, setting := range s.Config.Files() {
			file := s.Files[setting.Value]
			if file.Absence == "" {
				continue
			}
			onHost, fix := s.Config.HostPathOf(setting), "Copy it from a node that has it."
			if found := lookAlikes(onHost, file.Neighbours); len(found) > 0 {
				fix = "This node has " + text.List(found) + ". Link the expected name to the right one."
			}
			if setting.Field == kubeadmconfig.CertFileField || setting.Field == kubeadmconfig.KeyFileField {
				fix += " Or run certlatch fix, which looks for a pair that every control-plane node has."
			}
			findings = append(findings, rule.Finding{
				Level: rule.Deny, Field: setting.Field, Value: setting.Value,
				Problem: text.Show(onHost) + " " + file.Absence + ", so kubeadm upgrade would fail here.", Advice: fix,
			})
		}
		if client := s.Config.KubeadmClient(); s.Config.External != nil && s.Files[client.Key.Value].Absence == s.Files[client.Cert.Value].Absence {
			rule.TiePair(findings, client)
		}
		return findings
	},
}

// lookAlikes returns the files of the same kind beside a missing one that share a word with it.
func lookAlikes(missing string, neighbours []string) []string {
	want := pkiname.Parse(missing)
	var found []string
	for _, base := range neighbours {
		other := pkiname.Parse(path.Join(want.Dir, base))
		if other.Suffix != "" && other.IsKey() == want.IsKey() &&
			slices.ContainsFunc(words(other.Stem), func(word string) bool { return slices.Contains(words(want.Stem), word) }) {
			found = append(found, other.WithStem(other.Stem))
		}
	}
	return found
}

func words(stem string) []string {
	return strings.FieldsFunc(stem, func(r rune) bool { return r == '-' || r == '_' })
}

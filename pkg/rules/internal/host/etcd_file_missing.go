package host

import (
	"path"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/pkiname"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdFileMissing = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "etcd-file-missing",
		Levels:  []rule.Level{rule.Deny},
		Summary: "A file that the configuration names, or that kubeadm expects for local etcd, is missing on this node.",
		Doc: `kubeadm upgrade opens these files on each node, and stops with "failed to create etcd client" without one. Symbolic
links count. The finding lists look-alikes in the same directory, such as ca.pem for ca.crt.

Either kubeadm-config names the wrong file, which certlatch fix repairs if every node reports another key pair, or
this node lacks its copy. Do not make a new etcd CA, and do not overwrite a copy that works.

- Manual certificate distribution: https://kubernetes.io/docs/setup/production-environment/tools/kubeadm/high-availability/#manual-certs`,
		Needs: []facts.Evidence{facts.NodeFiles}, LacksFile: true,
		RestsOn: func(field string, config *kubeadmconfig.Config) []kubeadmconfig.Setting {
			return atField(config.Files(), field)
		},
	},
	State: func(s *Node, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, setting := range s.Config.Files() {
			if s.isLacking(setting.Value) {
				findings = append(findings, s.missingEtcdFile(setting))
			}
		}
		if s.Config.External == nil {
			tieLocalPairs(findings)
		} else if client := s.Config.KubeadmClient(); s.Files[client.Key.Value].Absence == s.Files[client.Cert.Value].Absence {
			rule.TiePair(findings, client)
		}
		return findings
	},
}

func (s *Node) missingEtcdFile(setting kubeadmconfig.Setting) rule.Finding {
	file, onHost := s.Files[setting.Value], s.Config.HostPathOf(setting)
	finding := defect{kind: unusableCert, level: rule.Deny, file: onHost, says: file.Absence}.finding(setting.Field)
	finding.Value, finding.Consequence = setting.Value, rule.StopsUpgrade
	// Each of kubeadm's own files has a purpose, and none stands in for another.
	if found := slices.DeleteFunc(lookAlikes(onHost, file.Neighbours), func(other string) bool { return s.IsSignedByKubeadm(other) }); len(found) > 0 {
		finding.Problem += " (this node has " + text.List(found) + ")"
	}
	finding.Problem += ", so kubeadm upgrade would fail here."
	if setting.Field == kubeadmconfig.CertFileField || setting.Field == kubeadmconfig.KeyFileField {
		finding.Plans = []remedy.Plan{{remedy.OtherPair}}
	}
	return finding
}

// tieLocalPairs is rule.TiePair for local etcd, whose files all have one field. Each key follows its certificate.
func tieLocalPairs(findings []rule.Finding) {
	for i := 1; i < len(findings); i++ {
		cert, key := &findings[i-1], &findings[i]
		if stem, isCert := strings.CutSuffix(cert.Value, ".crt"); isCert && key.Value == stem+".key" {
			key.KeyOf = cert.Field
			cert.Problem += " The same holds for its key, " + text.Show(path.Base(key.Value)) + "."
		}
	}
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

package host

import (
	"cmp"
	"crypto/x509"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/pkiname"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// Report returns what the node has to say of its directories and its keys. The caller adds the findings.
func (s *Node) Report(now time.Time) facts.Report {
	report := facts.Report{Version: facts.ReportVersion, Time: now.UTC().Truncate(time.Second), Directories: map[string]facts.Directory{}}
	for dir, listing := range s.Directories {
		if mayPublish(dir) {
			report.Directories[dir] = s.describe(dir, listing, now)
		}
	}
	report.Keys, report.Expires = s.keys(), s.earliestExpiry()
	report.Patches, report.Kubelet, report.Etcd = s.Patches, s.Kubelet, s.etcdLook()
	if served := s.Served(); len(served) > 0 {
		report.Names = slices.DeleteFunc(hostname.In(served[0]), func(name string) bool { return !mayPublish(name) })
	}
	for _, file := range slices.Sorted(maps.Keys(s.Unread)) {
		report.Unseen = append(report.Unseen, text.Line(file))
	}
	for _, component := range slices.Sorted(maps.Keys(s.Pods)) {
		if s.Pods[component].IsWrapped {
			report.Unseen = append(report.Unseen, node.ManifestDir+component+".yaml")
		}
	}
	return report
}

// priority puts the configured files first, and then the shared names, which are the likeliest to be stored next.
func priority(file string, configured []string) int {
	switch {
	case slices.ContainsFunc(configured, func(other string) bool { return path.Clean(other) == file }):
		return 2
	case pkiname.Parse(file).Prefix == "":
		return 1
	}
	return 0
}

// mayPublish is false for a name that could not be printed as it is. It may be a key that was pasted in the wrong place.
func mayPublish(file string) bool { return text.Line(file) == file }

func (s *Node) describe(dir string, listing node.Directory, now time.Time) facts.Directory {
	described := facts.Directory{Files: map[string]facts.File{}, Complete: listing != nil}
	configured := hostPaths(s.Config, s.Config.Files())
	for _, name := range slices.Sorted(maps.Keys(listing)) {
		entry := facts.File{Priority: priority(path.Join(dir, name), configured)}
		switch file := listing[name]; {
		case !mayPublish(path.Join(dir, name)):
			described.Complete = false
		case file.Unseen:
			described.Unknown = append(described.Unknown, name)
		case len(file.Certificates) == 0:
			described.Files[name] = entry
		default:
			entry.Expires = expiry(file.Certificates).UTC()
			if key := s.keyOf(name, listing, now); mayPublish(path.Join(dir, key)) {
				entry.Key = key
			}
			entry.Refused = slices.ContainsFunc(s.Handshakes, func(p node.Handshake) bool {
				return p.Reply == node.RefusedClient && path.Clean(s.Config.HostPathOf(p.Identity.Cert)) == path.Join(dir, name)
			})
			described.Files[name] = entry
		}
	}
	return described
}

// expiry is that of the leaf in a chain, and of the youngest CA in a bundle.
func expiry(certificates []*x509.Certificate) time.Time {
	if certificates[0].IsCA {
		return chain.Youngest(certificates).NotAfter
	}
	return certificates[0].NotAfter
}

// keyOf returns the name of a client certificate's key, and "" unless kubeadm could use the two.
func (s *Node) keyOf(name string, listing node.Directory, now time.Time) string {
	if listing[name].Certificates[0].IsCA || s.Files[s.Config.KubeadmClient().CA.Value].Certificates == nil {
		return ""
	}
	// Links give one key many names. The one that goes with the certificate's name is the same on every node.
	for _, other := range slices.Sorted(maps.Keys(listing)) {
		if pkiname.Parse(other).Stem != pkiname.Parse(name).Stem || listing[other].PublicKey == nil {
			continue
		}
		pair := node.Credential{Cert: listing[name], Key: listing[other], CAFile: s.Config.KubeadmClient().CA.Value, IsClient: true}
		if d := s.judge(pair, now); d.kind == none || d.kind == expiring {
			return other
		}
	}
	return ""
}

// earliestExpiry is that of the certificates that the components use, or zero.
func (s *Node) earliestExpiry() time.Time {
	var files []node.File
	for _, file := range s.KeyFiles() {
		files = append(files, s.Files[file])
	}
	for _, file := range s.Config.Files() {
		files = append(files, s.Files[file.Value])
	}
	for _, c := range s.Credentials() {
		if c.Component != "" {
			files = append(files, c.Cert)
		}
	}
	var earliest time.Time
	for _, file := range files {
		if len(file.Certificates) > 0 && !expiry(file.Certificates).After(cmp.Or(earliest, expiry(file.Certificates))) {
			earliest = expiry(file.Certificates)
		}
	}
	return earliest.UTC()
}

// etcdLook is nil unless etcd's members were read and, where they run on the nodes, compared with those.
func (s *Node) etcdLook() *facts.EtcdLook {
	isStacked := s.Config.External == nil
	if s.Members == nil || s.EtcdUnseen != "" || isStacked && len(s.Facts.ControlPlane()) == 0 {
		return nil
	}
	look := &facts.EtcdLook{}
	for _, server := range s.Facts.ControlPlane() {
		if isStacked {
			look.Nodes = append(look.Nodes, server.Name)
		}
	}
	return look
}

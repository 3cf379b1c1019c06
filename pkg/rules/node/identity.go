package node

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
)

// kubeletIdentity returns the subject of the kubelet's client certificate, and the Node that it stands for, if any.
func (s *Snapshot) kubeletIdentity() (subject, node string) {
	chain := s.Kubeconfigs[KubeletKubeconfig].Cert.Certificates
	if len(chain) == 0 {
		return "", ""
	}
	subject = chain[0].Subject.CommonName
	if name, isNode := strings.CutPrefix(subject, "system:node:"); isNode && slices.Contains(chain[0].Subject.Organization, "system:nodes") {
		node = name
	}
	return cmp.Or(subject, "a user without a name"), node
}

// witness is something besides kubelet.conf that says what this node is called.
type witness struct {
	source string
	// names has more than one entry where the source cannot tell which of them is the node's.
	names []string
}

// witnesses leaves out any file that does not have this node's address, because that may be a copy from another node.
func (s *Snapshot) witnesses() []witness {
	var all []witness
	address := s.advertisedAddress()
	if node := s.Facts.NodeAt(address); node != "" {
		all = append(all, witness{"the Node that has its address", []string{node}})
	}
	if s.InitName != "" && address != "" && hostname.Canonical(s.InitAddress) == address {
		all = append(all, witness{ConfigFilePath, []string{s.InitName}})
	}
	if _, isStored := s.Config.LocalEtcd.Last("name"); s.Etcd["name"] != "" && !isStored {
		all = append(all, witness{"etcd's manifest", []string{s.Etcd["name"]}})
	}
	if names := s.namesOfThisNodeAlone(address); len(names) > 0 {
		all = append(all, witness{"the API server's certificate", names})
	}
	return all
}

// namesOfThisNodeAlone returns the host names in the API server's certificate that kubeadm does not give to every node.
func (s *Snapshot) namesOfThisNodeAlone(address string) []string {
	chain := s.Files[s.FileOf(kubeadmconfig.APIServer, "tls-cert-file")].Certificates
	// A certificate with another subject is not kubeadm's, and need not name the node.
	if len(chain) == 0 || chain[0].Subject.CommonName != "kube-apiserver" || !hostname.Covers(namesIn(chain[0]), address) {
		return nil
	}
	common := append([]string{"localhost", hostname.Of(s.Config.ControlPlaneEndpoint)}, s.Config.CertSANs...)
	return slices.DeleteFunc(slices.Clone(chain[0].DNSNames), func(name string) bool {
		return hostname.Short(name) == "kubernetes" || hostname.Covers(common, name)
	})
}

// contradiction returns what speaks against a name, unless anything confirms it. Without a witness, the name that was given decides.
func (s *Snapshot) contradiction(name string) (witness, bool) {
	witnesses := s.witnesses()
	if len(witnesses) == 0 && s.NodeName != "" {
		witnesses = []witness{{"--node", []string{s.NodeName}}}
	}
	// A list of names proves nothing against a witness that knows just one.
	isExact := func(w witness) bool { return len(w.names) == 1 }
	confirms := func(w witness) bool {
		return hostname.Covers(w.names, name) && (isExact(w) || !slices.ContainsFunc(witnesses, isExact))
	}
	if len(witnesses) == 0 || slices.ContainsFunc(witnesses, confirms) || s.onlyStoredNamesHide(name, witnesses) {
		return witness{}, false
	}
	return witnesses[0], true
}

// onlyStoredNamesHide is true if the certificate is the one witness, and has the name too: as one that all nodes get.
func (s *Snapshot) onlyStoredNamesHide(name string, witnesses []witness) bool {
	chain := s.Files[s.FileOf(kubeadmconfig.APIServer, "tls-cert-file")].Certificates
	return len(witnesses) == 1 && len(s.namesOfThisNodeAlone(s.advertisedAddress())) > 0 && hostname.Covers(chain[0].DNSNames, name)
}

// nodeName returns the best guess at this node's name, or "".
func (s *Snapshot) nodeName() string {
	_, name := s.kubeletIdentity()
	w, isContradicted := s.contradiction(name)
	switch {
	case s.NodeName != "":
		return s.NodeName
	case !isContradicted:
		return name
	case len(w.names) == 1:
		return w.names[0]
	}
	return ""
}

// NameToPublishUnder returns the Node that these files belong to. host is the machine's name, or "" if the files are another machine's.
func (s *Snapshot) NameToPublishUnder(host string) (string, error) {
	if s.NodeName != "" {
		return s.NodeName, nil
	}
	_, name := s.kubeletIdentity()
	source := KubeletKubeconfig
	if name == "" {
		name, source = strings.ToLower(host), "the host name"
	}
	if name == "" {
		return "", errors.New("cannot tell which Node these files belong to, because kubelet.conf names none; pass --node")
	}
	w, isContradicted := s.contradiction(name)
	if host != "" && len(s.witnesses()) == 0 && hostname.Short(strings.ToLower(host)) != hostname.Short(name) {
		w, isContradicted = witness{"the host name", []string{host}}, true
	}
	if isContradicted {
		return "", fmt.Errorf("cannot tell which Node these files belong to: %s says %s, but %s says %s; pass --node", source, text.Show(name), w.source, text.List(w.names))
	}
	return name, nil
}

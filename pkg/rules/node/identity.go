package node

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/text"
)

// Address is the one that the API server advertises. It is empty unless the manifest has a valid one.
func (s *Snapshot) Address() string {
	address, err := netip.ParseAddr(s.APIServer().Last("advertise-address"))
	if err != nil || address.IsUnspecified() {
		return ""
	}
	return address.String()
}

// KubeletIdentity returns the subject of the kubelet's client certificate, and the Node that it stands for, if any.
func (s *Snapshot) KubeletIdentity() (subject, node string) {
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

// OwnName returns what this node is called apart from kubelet.conf, and who says so. Both are empty if nothing does.
func (s *Snapshot) OwnName() (name, source string) {
	if s.agreesOnKubeletsName() {
		_, kubelets := s.KubeletIdentity()
		return kubelets, "the API server's certificate"
	}
	if node := s.Facts.NodeAt(s.Address()); node != "" {
		return node, "the Node with this machine's address"
	}
	// A certificate with another subject is not kubeadm's, and one without this address may be another node's.
	chain := s.Served()
	if len(chain) == 0 || chain[0].Subject.CommonName != "kube-apiserver" || !hostname.Covers(hostname.In(chain[0]), s.Address()) {
		return "", ""
	}
	common := append([]string{"localhost", hostname.Of(s.Config.ControlPlaneEndpoint)}, s.Config.CertSANs...)
	own := slices.DeleteFunc(slices.Clone(chain[0].DNSNames), func(name string) bool {
		return hostname.Short(name) == "kubernetes" || hostname.Covers(common, name)
	})
	// The kubelet's name may be among those that all nodes get.
	if _, kubelets := s.KubeletIdentity(); len(own) != 1 || own[0] != kubelets && hostname.Covers(chain[0].DNSNames, kubelets) {
		return "", ""
	}
	return own[0], "the API server's certificate"
}

// agreesOnKubeletsName reports whether the host and the API server's certificate bear out the name in kubelet.conf.
// The advertised address then plays no part: it may be a floating one, which another Node has just now.
func (s *Snapshot) agreesOnKubeletsName() bool {
	_, kubelets := s.KubeletIdentity()
	served := s.Served()
	if kubelets == "" || len(served) == 0 || !hostname.Covers(served[0].DNSNames, kubelets) {
		return false
	}
	if host := cmp.Or(s.NodeName, s.HostName); host != "" {
		return strings.EqualFold(hostname.Short(host), hostname.Short(kubelets))
	}
	// With no host name, the certificate must be for this address, and must not name the Node that has it.
	other := s.Facts.NodeAt(s.Address())
	return other != "" && hostname.Covers(hostname.In(served[0]), s.Address()) && !hostname.Covers(served[0].DNSNames, other)
}

// Name returns the best guess at this node's name, or "".
func (s *Snapshot) Name() string {
	own, _ := s.OwnName()
	_, kubelets := s.KubeletIdentity()
	return cmp.Or(own, s.NodeName, kubelets)
}

// NameToPublishUnder returns the Node that these files belong to. host is the machine's name, or "" if the files are another machine's.
func (s *Snapshot) NameToPublishUnder(host string) (string, error) {
	_, kubelets := s.KubeletIdentity()
	own, source := s.OwnName()
	if own == "" && host != "" {
		own, source = strings.ToLower(host), "the host name"
	}
	agrees := func(name string) bool {
		return own == "" || strings.EqualFold(hostname.Short(own), hostname.Short(name))
	}
	switch {
	case s.NodeName != "" && kubelets != "" && !strings.EqualFold(s.NodeName, kubelets) && agrees(kubelets):
		return "", fmt.Errorf("--node says %s, but these are the files of %s; run it on that node, or leave --node out", text.Show(s.NodeName), text.Show(kubelets))
	case s.NodeName != "":
		return s.NodeName, nil
	case kubelets == "" && (host == "" || !agrees(host)):
		return "", errors.New("cannot tell which Node these files belong to, because kubelet.conf names none; pass --node")
	case kubelets != "" && !agrees(kubelets):
		return "", fmt.Errorf("cannot tell which Node these files belong to: kubelet.conf says %s, but %s says %s; pass --node", text.Show(kubelets), source, text.Show(own))
	}
	return cmp.Or(kubelets, own), nil
}

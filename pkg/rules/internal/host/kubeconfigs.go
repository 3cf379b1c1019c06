package host

import (
	"crypto/x509"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// judgeKubeconfigs covers all of a kubeconfig but its client certificate.
func (s *Node) judgeKubeconfigs(now time.Time) []rule.Finding {
	served := s.Served()
	var findings []rule.Finding
	for _, file := range s.KubeconfigFiles() {
		k, read := s.Kubeconfigs[file]
		var fault string
		switch {
		case !read || k.Unseen || k.Absence != "" && !s.mustExist(file):
		case k.Absence != "":
			fault = k.Absence + "."
		case k.Fault != "":
			fault = "cannot be used: " + k.Fault + "."
		case !k.VerifiesServer:
		case len(k.CA.Certificates) == 0 && !k.CA.Unseen:
			fault = "has no CA that can be read."
		case len(k.CA.Certificates) > 0 && !chain.IsCurrent(k.CA.Certificates, now) && chain.IsCurrent(s.Files[s.InPKI("ca.crt")].Certificates, now):
			fault = "has a copy of the CA that " + judgeAuthority(file, k.CA, now).says
		case s.distrusts(k, served, now) && !s.noKubeconfigTrusts(served, now):
			fault = "does not trust the CA that signed this node's API server certificate."
		}
		if fault == "" {
			continue
		}
		c := s.CredentialIn(file)
		finding := defect{kind: unusableCert, level: rule.Deny, file: file, says: fault}.finding(c.Field)
		if c.IsAdministrators() {
			finding.Level = rule.Warn
		}
		findings = append(findings, finding)
	}
	return findings
}

// mustExist is true for a static pod's kubeconfig. A root without any kubeconfig is a partial copy of a node.
func (s *Node) mustExist(file string) bool {
	return s.CredentialIn(file).Component != "" && s.hasAKubeconfig()
}

func (s *Node) hasAKubeconfig() bool {
	return slices.ContainsFunc(s.KubeconfigFiles(), func(file string) bool {
		k, read := s.Kubeconfigs[file]
		return read && k.Absence == ""
	})
}

// distrusts is false where the kubeconfig may be shown another certificate than this one.
func (s *Node) distrusts(k node.Kubeconfig, served []*x509.Certificate, now time.Time) bool {
	return s.reachesThisServer(k) && len(served) > 0 && len(k.CA.Certificates) > 0 && !chain.LeadsTo(served, k.CA.Certificates, now)
}

// noKubeconfigTrusts is true if several kubeconfigs judge the API server's certificate, and all refuse it.
func (s *Node) noKubeconfigTrusts(served []*x509.Certificate, now time.Time) bool {
	refusals := 0
	for _, k := range s.Kubeconfigs {
		switch {
		case s.distrusts(k, served, now):
			refusals++
		case s.reachesThisServer(k) && len(k.CA.Certificates) > 0:
			return false
		}
	}
	return refusals > 1
}

// strayKubeconfigs finds the components' kubeconfigs that point where no server is known to be.
func (s *Node) strayKubeconfigs() (findings []rule.Finding) {
	for _, file := range s.KubeconfigFiles() {
		k, c := s.Kubeconfigs[file], s.CredentialIn(file)
		if c.IsAdministrators() || !s.isStray(k) {
			continue
		}
		says := "points at " + text.Show(k.Server) + ". That is no control-plane node, not controlPlaneEndpoint, " +
			"and no SAN of this API server's certificate, so its user cannot reach the API."
		findings = append(findings, defect{kind: unusableCert, level: rule.Deny, file: file, says: says}.finding(c.Field+" server"))
	}
	return findings
}

// isStray reports whether nothing suggests that an API server is at a kubeconfig's address.
func (s *Node) isStray(k node.Kubeconfig) bool {
	host, served := serverName(k), s.Served()
	if !s.reachesThisServer(k) || len(served) == 0 || k.ServerName != "" {
		return false
	}
	expected := slices.Concat(hostname.In(served[0]), s.Config.CertSANs, []string{hostname.Of(s.Config.ControlPlaneEndpoint), s.Address()})
	expected = append(expected, hostname.Of(s.Facts.Discovery().Server))
	// Without kubeadm-config, the endpoint is unknown.
	return !s.IsDerived && !hostname.Covers(expected, host) && !hostname.IsLocal(host) && !s.isSelf(host) && s.Facts.NodeAt(host) == ""
}

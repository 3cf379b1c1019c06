package remedy

import (
	"bytes"
	"crypto/x509"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// Renew has kubeadm sign a certificate again with a new key, and the subject and names that it has.
type Renew struct {
	node.Credential
	// KeepsBackup is for a pair that has more wrong with it than its date.
	KeepsBackup bool
}

// Sign has kubeadm make a pair or a kubeconfig anew. A certificate gets these names, besides kubeadm's own.
type Sign struct {
	node.Credential
	Names []string
}

const doNotSign = "Do not have kubeadm sign it here: "

func (r Renew) refusal(s *Setting) string {
	if len(r.Cert.Certificates) == 0 || r.Made == node.KubeletConf {
		return doNotSign + "it renews only a certificate that it can read, and not the kubelet's."
	}
	return signingRefusal(r.Credential, s)
}

func (r Renew) words(s *Setting) string        { return renewals{r}.words(s) }
func (r Renew) script(s *Setting) shell.Script { return renewals{r}.script(s) }

func (g Sign) refusal(s *Setting) string {
	switch refusal := signingRefusal(g.Credential, s); {
	case refusal != "":
		return refusal
	case g.Made.SubjectVaries:
		return doNotSign + "a newer kubeadm would give it a group that the cluster does not bind yet."
	case s.Node.Name() == "":
		return doNotSign + "nothing says what this node is called; pass --node."
	}
	return ""
}

func (g Sign) words(s *Setting) string {
	return "Sign it again with these commands, which keep its other names, and a backup of what is there." + thenRestart([]string{g.User}, s)
}

// signingRefusal demands a valid CA that has its key here, and that the certificate's clients trust.
func signingRefusal(c node.Credential, s *Setting) string {
	if s.Node == nil {
		return CheckThatNode.lead
	}
	caFile, caKey := s.Node.InPKI(c.Made.CA+".crt"), s.Node.InPKI(c.Made.CA+".key")
	authorities := s.Node.Files[caFile].Certificates
	switch {
	case !s.Node.IsKubeadms(c) || s.Node.Address() == "":
		return doNotSign + "it is not one of the files that kubeadm made on this node."
	case len(authorities) == 0 || !bytes.Equal(s.Node.Files[caKey].PublicKey, authorities[0].RawSubjectPublicKeyInfo):
		return doNotSign + "this node does not have the key of " + text.Show(caFile) + "."
	case !chain.IsCurrent(authorities[:1], s.Now):
		return doNotSign + text.Show(caFile) + " is not valid now."
	case c.Made.Kubeconfig != "" && (len(authorities) > 1 || len(s.Node.Kubeconfigs[c.Made.Kubeconfig].CA.Certificates) > 1):
		return doNotSign + "it would cut the kubeconfig's bundle of CAs down to one."
	case !isTrusted(c, authorities[:1], s):
		return doNotSign + "nothing shows that its clients trust " + text.Show(caFile) + "."
	case !s.Node.Config.IsStoredAsV1beta4() && len(c.Cert.Certificates) > 0 && c.Cert.Certificates[0].NotAfter.After(s.Now.Add(year)):
		return doNotSign + "the new one would end sooner."
	}
	return s.first(func(other *Fault) bool { return other.Denies && slices.Contains(other.Files, caFile) })
}

// isTrusted reports whether something vouches for a CA, and no client that is served now would be locked out by it.
func isTrusted(c node.Credential, ca []*x509.Certificate, s *Setting) bool {
	leadsTo := func(certificates, bundle []*x509.Certificate) bool {
		return len(certificates) > 0 && len(bundle) > 0 && chain.LeadsTo(certificates, bundle, s.Now)
	}
	if c.Judge != "" && !leadsTo(ca, s.Node.Files[c.Judge].Certificates) {
		return false
	}
	hasSigned := slices.ContainsFunc(s.Node.AllCredentials(), func(other node.Credential) bool { return leadsTo(other.Cert.Certificates, ca) })
	if c.Made.CA != node.APIServerPair.CA {
		return hasSigned || slices.ContainsFunc(s.Facts.ControlPlane(), func(other facts.Server) bool {
			return other.Name != s.Node.Name() && other.KeysAt(s.Now).Accepts(c.Made.CA, ca[0].RawSubjectPublicKeyInfo)
		})
	}

	announced := s.Facts.Discovery().CAs
	// A node that has just been given the cluster's CA must sign everything again.
	if !hasSigned {
		return leadsTo(ca, announced)
	}
	bundles := [][]*x509.Certificate{announced}
	for _, k := range s.Node.Kubeconfigs {
		bundles = append(bundles, k.CA.Certificates)
	}
	isTrusted := func(certificates []*x509.Certificate) bool {
		return slices.ContainsFunc(bundles, func(bundle []*x509.Certificate) bool { return leadsTo(certificates, bundle) })
	}
	// Both get another CA: the API server to show, and a kubeconfig to trust.
	replacesCA := (c.Made == node.APIServerPair || c.Made.Kubeconfig != "") && !leadsTo(s.Node.Served(), ca)
	return isTrusted(ca) && (!replacesCA || !isTrusted(s.Node.Served()))
}

// renewals are all of a run, as one step.
type renewals []Renew

func isRenewal(step Step) bool {
	_, is := step.(Renew)
	return is
}

// planRenewals finds the faults that a renewal ends, so that no restart waits for them.
func (s *Setting) planRenewals() (all renewals) {
	s.mended = sets.New[*Fault]()
	for i := 0; i < len(s.Faults) && s.Node != nil; i++ {
		s.fault = &s.Faults[i]
		plan, _ := s.choose()
		for _, step := range plan {
			if isRenewal(step) {
				s.mended.Insert(s.fault)
				all = append(all, step.(Renew))
			}
		}
	}
	return all
}

// Each has passed its own guard.
func (renewals) refusal(*Setting) string { return "" }

func (all renewals) words(s *Setting) string {
	var users []string
	for _, r := range all {
		users = append(users, r.User)
	}
	what := "it"
	if len(all) > 1 {
		what = "this and the other certificates that kubeadm can mend"
	}
	return "Renew " + what + " with these commands, which keep the subject, the names and the lifetime." + thenRestart(users, s)
}

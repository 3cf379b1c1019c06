package host

import (
	"math"
	"path"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var nodeCertUnusable = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "node-cert-unusable",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "A certificate, CA or key that a static pod or a kubeconfig uses is missing, has expired, or does not fit.",
		Doc: `A certificate must be valid now, match its key, and chain to the CA that will check it. The rule warns 30 days before a
certificate expires, and a year before a CA does. A fault in admin.conf only warns. The encryption file must be one
that the API server starts with, and the controller manager's signing certificate must not be a bundle. To confirm:

    openssl x509 -noout -subject -issuer -enddate -in FILE

With kubeadm, renew an expired certificate by its name, as in kubeadm certs renew apiserver, one node at a time. The
API server's own certificate is then reloaded by itself. For any other, restart the pod as the first page below says.
That page leaves out these traps:

- kubeadm writes in place, so copy /etc/kubernetes first. It drops a chain from the file, and cuts a kubeconfig's CAs down to one.
- It makes a new key. That breaks a second certificate that shares the key, and loses a key that was in the certificate's file.
- While the API is down it uses its defaults, so give it --config if certificatesDir is not /etc/kubernetes/pki.
- "renew all" also renews super-admin.conf, for as long as certificateValidityPeriod says.
- It keeps the old SANs, needs the CA's key, and does not renew kubelet.conf.

Never make a new CA or token key on one node. A k3s or RKE2 server renews its certificates when it starts, but not its CAs.

- Manual certificate renewal: https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-certs/#manual-certificate-renewal
- Kubelet client certificate rotation fails: https://kubernetes.io/docs/setup/production-environment/tools/kubeadm/troubleshooting-kubeadm/#kubelet-client-cert
- Rotate the CA certificates manually: https://kubernetes.io/docs/tasks/tls/manual-rotation-of-ca-certificates/#rotate-the-ca-certificates-manually
- k3s, Rotating Client and Server Certificates: https://docs.k3s.io/cli/certificate#rotating-client-and-server-certificates
- RKE2, Rotating Client and Server Certificates Manually: https://docs.rke2.io/security/certificates#rotating-client-and-server-certificates-manually`,
		Alert: rule.OnCredentials, OutlastsEdits: true, Needs: []facts.Evidence{facts.NodeFiles, facts.Events},
	},
	State: func(s *Node, env rule.Env) []rule.Finding {
		findings := slices.Concat(s.judgeAuthorities(env.Now), s.judgeSigner(env.Now), s.judgeTokenKeys(), s.judgeEncryption(), s.judgeKubeconfigs(env.Now), s.strayKubeconfigs())
		foreignCAs := s.foreignAuthorities(env.Now)
		for _, ca := range foreignCAs {
			findings = append(findings, foreignAuthority(ca))
		}
		for _, c := range s.Credentials() {
			if slices.Contains(foreignCAs, c.CAFile) {
				c.CAFile = ""
			}
			findings = append(findings, s.judgeCredential(c, env.Now)...)
		}
		return findings
	},
}

func (s *Node) judgeCredential(c node.Credential, now time.Time) []rule.Finding {
	d := s.judge(c, now)
	if c.IsKubelets() && d.level != rule.Deny {
		return s.judgeRotation(c, now)
	}
	switch {
	case d.kind == none, s.isMissingElsewhere(c.CertFile), s.isMissingElsewhere(c.KeyFile):
		return nil
	case c.Field == fieldOf(apiServer, "etcd-certfile") && s.Files[d.file].Absence != "":
		d.level, d.says = rule.Warn, d.says+" The API server cannot start again with this manifest."
		return []rule.Finding{d.finding(c.Field)}
	case c.IsAdministrators():
		d.level = rule.Warn
	}
	return s.onCredential(c, d, now)
}

// judgeRotation finds a kubelet's certificate that is valid, and that nothing renews.
func (s *Node) judgeRotation(c node.Credential, now time.Time) []rule.Finding {
	if len(c.Cert.Certificates) == 0 {
		return nil
	}
	lifetime, err := time.ParseDuration(s.Pods[kubeadmconfig.ControllerManager].Flags.Last("cluster-signing-duration"))
	if err != nil {
		lifetime = caNotice
	}
	// A kubelet renews when a tenth of the lifetime is left, at the latest.
	d := validity(c.CertFile, c.Cert.Certificates[0], now, min(lifetime/20, 7*24*time.Hour))
	d.says += " The kubelet should have renewed it by now."
	if c.CertFile == node.KubeletKubeconfig {
		notice := rule.ExpiryNotice
		if s.Has(node.RotatedKubeletPair) {
			notice = math.MaxInt64
		}
		d = validity(c.CertFile, c.Cert.Certificates[0], now, notice)
		d.says = "embeds a certificate that " + d.says + " Nothing renews an embedded one, and once it has expired the kubelet cannot log in."
	}
	if d.kind == none {
		return nil
	}
	return []rule.Finding{d.finding(c.Field)}
}

// isMissingElsewhere is true for a file whose absence mounted-file-missing reports.
func (s *Node) isMissingElsewhere(file string) bool {
	return s.Files[file].Absence != "" && slices.ContainsFunc(s.Config.MountedFiles(), func(mounted kubeadmconfig.Setting) bool { return mounted.Value == file })
}

// foreignAuthorities returns the CA files that vouch for none of several certificates. The fault is then more likely the CA's.
func (s *Node) foreignAuthorities(now time.Time) []string {
	judged, accepted := map[string]int{}, map[string]int{}
	var doubtful []string
	for _, c := range s.Credentials() {
		if authorities := s.Files[c.CAFile].Certificates; len(authorities) > 0 && len(c.Cert.Certificates) > 0 {
			judged[c.CAFile]++
			if chain.LeadsTo(c.Cert.Certificates, authorities, now) {
				accepted[c.CAFile]++
			}
			if judged[c.CAFile] == 2 {
				doubtful = append(doubtful, c.CAFile)
			}
		}
	}
	return slices.DeleteFunc(doubtful, func(ca string) bool { return accepted[ca] > 0 })
}

func foreignAuthority(ca string) rule.Finding {
	says := "signed none of the certificates that it is used to check on this node, so their users are refused."
	return defect{kind: foreign, level: rule.Deny, file: ca, says: says}.finding(path.Base(ca), remedy.KeepAllCAs)
}

// CredentialsRule describes node-cert-unusable, which k3s's own warnings come under too.
func CredentialsRule() rule.Info { return nodeCertUnusable.Info }

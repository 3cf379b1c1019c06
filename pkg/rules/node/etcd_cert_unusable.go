package node

import (
	"bytes"
	"crypto/x509"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// EtcdCertUnusableRule is the ID of the rule whose reported findings the gate takes for doubt.
const EtcdCertUnusableRule = "etcd-cert-unusable"

var etcdCertUnusable = rule.Rule[*Snapshot]{
	Info: rule.Info{
		ID:      EtcdCertUnusableRule,
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "An etcd pair does not match, has expired, lacks client usage, or does not chain to the CA file.",
		Doc: `kubeadm join copies the founder's pair once and never refreshes it, so the copies expire unnoticed. The check
warns 30 days ahead. A regenerated CA usually keeps its name, which makes the mismatch hard to see with openssl;
the finding says so where that is the case.`,
	},
	State: func(s *Snapshot, env rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, identity := range s.Config.Identities() {
			findings = append(findings, s.judgeIdentity(identity, env.Now)...)
		}
		return findings
	},
}

func (s *Snapshot) judgeIdentity(identity kubeadmconfig.Identity, now time.Time) []rule.Finding {
	var findings []rule.Finding
	add := func(level rule.Level, about kubeadmconfig.Setting, fault, advice string) {
		if fault == "" {
			return
		}
		problem := text.Show(s.Config.HostPathOf(about)) + " " + fault
		finding := rule.Finding{Level: level, Field: about.Field, Value: problem, Problem: problem, Advice: advice}
		if about != identity.CA {
			s.offerNewPair(&finding, identity, now)
		}
		findings = append(findings, finding)
	}
	certificates := func(setting kubeadmconfig.Setting) []*x509.Certificate {
		file := s.Files[setting.Value]
		if s.has(setting.Value) && len(file.Certificates) == 0 {
			add(rule.Deny, setting, "holds no PEM certificate that can be parsed.", "Restore it.")
		} else if len(file.Certificates) > 0 {
			// A bundle lasts as long as its youngest CA, a chain as long as its leaf.
			deciding := file.Certificates[0]
			if setting == identity.CA {
				deciding = youngest(file.Certificates)
			}
			advice := "Renew it on every control-plane node. kubeadm never refreshes a copy that a join made."
			if now.Before(deciding.NotBefore) {
				advice = checkTheClock
			}
			level, fault := validity(deciding, now)
			add(level, setting, fault, advice)
		}
		return file.Certificates
	}

	authorities, chain := certificates(identity.CA), certificates(identity.Cert)
	key := s.Files[identity.Key.Value].PublicKey
	if s.has(identity.Key.Value) && key == nil {
		add(rule.Deny, identity.Key, "holds no PEM private key that can be parsed.", "Restore it.")
	}
	if len(chain) == 0 {
		return findings
	}
	if key != nil && !bytes.Equal(key, chain[0].RawSubjectPublicKeyInfo) {
		add(rule.Deny, identity.Key, "is not the key of "+text.Show(identity.Cert.Value)+".", "Restore both from one pair.")
	}
	if identity.IsClient && !allowsClientUse(chain[0]) {
		add(rule.Deny, identity.Cert, "lacks client usage, so etcd would refuse it.", "Issue it again with clientAuth.")
	}
	if len(authorities) > 0 && !chainsTo(chain, authorities, now) {
		add(rule.Deny, identity.Cert, foreignIssuer(chain[0], authorities, identity.CA.Value), "Issue it again from the CA that etcd trusts.")
	}
	return findings
}

// offerNewPair replaces the advice where the pair and its CA are kubeadm's, and the CA can still sign.
func (s *Snapshot) offerNewPair(finding *rule.Finding, identity kubeadmconfig.Identity, now time.Time) {
	certFile, keyFile := s.Config.HostPathOf(identity.Cert), s.Config.HostPathOf(identity.Key)
	made, isKubeadms := s.kubeadmsPair(certFile)
	if !isKubeadms || s.Config.HostPathOf(identity.CA) != s.inPKI(made.ca+".crt") || !isCurrent(s.Files[identity.CA.Value].Certificates, now) {
		return
	}
	pair := credential{certFile: certFile, keyFile: keyFile, cert: s.Files[identity.Cert.Value], user: userOfEtcdPair[made], made: made}
	if advice, commands := s.howToRemake(pair); commands != "" && !pair.cert.isFromTheFuture(now) {
		finding.Advice, finding.Commands = advice, commands
	}
}

// Only kubeadm uses the health check's pair, so nothing needs a restart for it.
var userOfEtcdPair = map[artifact]string{etcdServerPair: localEtcd, etcdPeerPair: localEtcd, etcdClientPair: "the API server"}

func (s *Snapshot) has(path string) bool {
	file, read := s.Files[path]
	return read && file.Absence == "" && !file.Unseen
}

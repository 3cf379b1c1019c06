package node

import (
	"slices"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdHandshake = rule.Rule[*Snapshot]{
	Info: rule.Info{
		ID:      "etcd-handshake",
		Levels:  []rule.Level{rule.Deny},
		Summary: "An etcd endpoint is unreachable, speaks the other scheme, shows the wrong certificate, or refuses this node's.",
		Doc: `A PKI that was regenerated as a whole is consistent on disk, and only etcd can tell. preflight sends GET /version
to each configured endpoint with the configured files. It makes a request because under TLS 1.3 a refused client
certificate shows only after the handshake. --offline skips this check.`,
	},
	State: func(s *Snapshot, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, probe := range s.Probes {
			if probe.Outcome != Answered {
				message := text.Show(probe.Endpoint) + " " + s.explain(probe)
				findings = append(findings, rule.Finding{Level: rule.Deny, Field: probe.Field, Value: message, Message: message})
			}
		}
		return findings
	},
}

func (s *Snapshot) explain(probe Probe) string {
	ca, cert := probe.Identity.CA.Value, probe.Identity.Cert.Value
	switch probe.Outcome {
	case Silent:
		return "accepted the connection but gave no answer (" + probe.Cause + "). Check that member's health."
	case SpeaksTLS:
		return "is configured with http://, but etcd speaks TLS there. Use https://."
	case SpeaksPlainText:
		return "is configured with https://, but etcd speaks plain HTTP there. Use http://, or give etcd a certificate."
	case ForeignCA:
		if ca == "" {
			return "shows a certificate that this node does not trust, and no CA file is configured. Set one."
		}
		return "shows a certificate that " + foreignIssuer(probe.Served, s.Files[ca].Certificates, ca) + " Restore the CA and pair that the running etcd uses."
	case WrongName:
		names := slices.Clone(probe.Served.DNSNames)
		for _, address := range probe.Served.IPAddresses {
			names = append(names, address.String())
		}
		return "shows a certificate without that name; it holds " + text.List(names) + ". Use one of those, or issue it again."
	case BadServerCertificate:
		return "shows a certificate that is not valid (" + probe.Cause + "). Renew it on that member."
	case RefusedClient:
		if cert == "" {
			return "requires a client certificate, and none is configured. Set certFile and keyFile."
		}
		return "refused the client certificate " + text.Show(cert) + " (" + probe.Cause + "). Issue it again from the CA that etcd trusts."
	default:
		return "is unreachable (" + probe.Cause + "). Start that member, or correct the endpoint."
	}
}

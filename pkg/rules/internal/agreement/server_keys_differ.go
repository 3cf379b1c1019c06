package agreement

import (
	"cmp"
	"fmt"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var serverKeysDiffer = rule.Rule[*Cluster]{
	Info: rule.Info{
		ID:      "server-keys-differ",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "One server issues tokens, certificates or encrypted data that another refuses.",
		Doc: `A node that was rebuilt often makes keys of its own, and requests then work through some API servers only. The rule
compares the token key, the three CAs and the encryption keys in the nodes' reports. Without reports it finds servers
that accept no token key in common, and from 1.34 warns if they have loaded different encryption files. Every step of a
rotation passes, and the rule denies only once each side has looked again since the other one's key changed.

Keep a copy of every key and CA until the end, and do not overwrite one. The way out is always a rotation: first every
node accepts both, and only then do all sign with one. The cluster's CA is the one that cluster-info and the workers
have, even if most servers have another.

With two encryption keys, each side has written Secrets that only it can read. Do not copy one file over the other. Do
not list both secrets under one name, which makes about one aescbc value in 255 unreadable: rotate to a new key under a
new name, and write every Secret again through each API server in turn. Keep the old keys in the file, because no simple
count shows that one is unused.

- Rotate the CA certificates manually: https://kubernetes.io/docs/tasks/tls/manual-rotation-of-ca-certificates/#rotate-the-ca-certificates-manually
- Rotate a decryption key: https://kubernetes.io/docs/tasks/administer-cluster/encrypt-data/#rotating-a-decryption-key`,
		Needs: []facts.Evidence{facts.Nodes, facts.Addresses, facts.ServerAnswers, facts.NodeFiles}, Alert: rule.OnDisagreement,
	},
	State: func(_ *Cluster, env rule.Env) (findings []rule.Finding) {
		for _, kind := range trustKinds {
			findings = append(findings, kind.compare(env)...)
		}
		return append(findings, compareEncryption(env)...)
	},
}

// trustKind is one kind of credential, and the words for it.
type trustKind struct {
	field string
	of    func(*facts.Keys) *facts.Trust
	// issues follows "master03 uses", and breaks follows "so".
	issues, breaks string
}

const tokenKey, clusterCA = "token key", "cluster CA"

var trustKinds = []trustKind{
	{tokenKey, func(k *facts.Keys) *facts.Trust { return k.Tokens }, "a service account signing key", "some requests from pods get 401"},
	{clusterCA, func(k *facts.Keys) *facts.Trust { return k.ClusterCA }, "certificates from a cluster CA", "a login works through some API servers only"},
	{
		"front-proxy CA", func(k *facts.Keys) *facts.Trust { return k.FrontProxyCA },
		"a certificate from a front-proxy CA", "aggregated APIs such as metrics-server may fail through some API servers",
	},
	{"etcd CA", func(k *facts.Keys) *facts.Trust { return k.EtcdCA }, "certificates from an etcd CA", "one side cannot talk to etcd"},
}

func (k trustKind) compare(env rule.Env) []rule.Finding {
	trust := func(node facts.Server) *facts.Trust { return k.of(node.Report.Keys) }
	nodes := where(withKeys(env.Facts, env.Now), func(node facts.Server) bool { return trust(node) != nil })
	groups := groupBy(nodes, func(node facts.Server) string { return fmt.Sprint(*trust(node)) })
	d := findDispute(groups, func(refuser, issuer facts.Server) bool { return trust(refuser).Refuses(trust(issuer)) }, env)
	if k.field == tokenKey && (d == nil || !d.certain) {
		d = cmp.Or(disputeInAnswers(env), d)
	}
	if d == nil {
		return nil
	}

	note := remedy.KeepAllCAs
	switch k.field {
	case tokenKey:
		note = remedy.KeepTokenKeys
	case clusterCA:
		d.blameByClusterInfo(nodes, env)
	}
	issuers, refusers := namesOf(d.issuers), namesOf(d.refusers)
	problem := fmt.Sprintf("%s %s %s that %s %s not accept, so %s.", text.List(issuers), text.ByCount(issuers, "uses", "use"), k.issues,
		text.List(refusers), text.ByCount(refusers, "does", "do"), k.breaks)
	return []rule.Finding{d.finding(k.field, problem, env, note)}
}

// disputeInAnswers finds servers that accept no token key in common. Those that share one may be in a rotation.
func disputeInAnswers(env rule.Env) *dispute {
	answered := where(env.Facts.ControlPlane(), func(server facts.Server) bool { return server.Answer != nil && len(server.Answer.TokenKeys) > 0 })
	groups := groupBy(answered, func(server facts.Server) string { return fmt.Sprint(server.Answer.TokenKeys) })
	d := findDispute(groups, func(a, b facts.Server) bool { return !facts.Overlap(a.Answer.TokenKeys, b.Answer.TokenKeys) }, env)
	if d != nil {
		d.certain = true
	}
	return d
}

// blameByClusterInfo lets the cluster itself say whose CA is right, where it tells the nodes apart.
func (d *dispute) blameByClusterInfo(nodes []facts.Server, env rule.Env) {
	var sound, odd []facts.Server
	for _, node := range nodes {
		if trusts, isKnown := env.Facts.Discovery().Trusts(node, env.Now); trusts {
			sound = append(sound, node)
		} else if isKnown {
			odd = append(odd, node)
		}
	}
	if sound != nil && odd != nil {
		d.sound, d.odd = sound, odd
	}
}

package agreement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var serverKeysDiffer = rule.Rule[*Cluster]{
	Info: rule.Info{
		ID:      "server-keys-differ",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "One server issues tokens, certificates or encrypted data that another refuses.",
		Doc: `A node that was rebuilt often makes keys of its own. Everything then works through some API servers and fails
through others. The rule compares the nodes' reports on the token key, the cluster's CA, the front proxy's CA, etcd's CA
and the encryption keys. It names the odd node, or all of them where there is no majority.

The question is trust, not equality, so every step of a rotation passes. The rule denies only once the refusing node has
looked again since the other one changed. Until then it warns. It also warns about two secrets under one encryption key
name that no node encrypts with yet.`,
		Needs: []facts.Evidence{facts.Nodes}, Alert: rule.OnDisagreement,
	},
	State: func(_ *Cluster, env rule.Env) []rule.Finding {
		nodes := withKeys(env.Facts, env.Now)
		var findings []rule.Finding
		for _, kind := range trustKinds {
			findings = append(findings, kind.compare(nodes, env)...)
		}
		return append(findings, compareEncryption(nodes, env)...)
	},
}

// trustKind is one kind of credential, and the words for it.
type trustKind struct {
	field string
	of    func(*facts.Keys) *facts.Trust
	// issues follows "master03 uses", and breaks follows "so".
	issues, breaks string
	// repair takes the sound node and the odd ones. merge is the advice where there is no majority.
	repair, merge string
}

var trustKinds = []trustKind{
	{
		field: "token key", of: func(k *facts.Keys) *facts.Trust { return k.Tokens },
		issues: "a token signing key", breaks: "some requests from pods get 401",
		repair: "Copy sa.key and sa.pub from %s to %s, and restart the API server and the controller manager there. Then restart any pod that still gets 401.",
		merge:  "Put every node's public key into sa.pub on every node, and restart each API server." + chooseOne,
	},
	{
		field: "cluster CA", of: func(k *facts.Keys) *facts.Trust { return k.ClusterCA },
		issues: "certificates from a cluster CA", breaks: "a login works through some API servers only",
		repair: "Copy ca.crt and ca.key from %s to %s. Then run certlatch preflight there, which says what to sign again.",
		merge: "Put every node's CA into a new file on every node, and name it in each API server's --client-ca-file. " +
			"Do not put them into ca.crt: the controller manager exits on a bundle. " +
			"Then copy ca.crt and ca.key to the others from the node whose CA is in cluster-info. " +
			"On each of the others, run kubeadm certs renew all, and restart the static pods. Then run certlatch preflight there, which says what else to sign again.",
	},
	{
		field: "front-proxy CA", of: func(k *facts.Keys) *facts.Trust { return k.FrontProxyCA },
		issues: "a certificate from a front-proxy CA", breaks: "aggregated APIs such as metrics-server may fail through some API servers",
		repair: "Copy front-proxy-ca.crt and front-proxy-ca.key from %s to %s. Then run certlatch preflight there, which says what to sign again.",
		merge:  "On every node, add the others' CAs at the end of front-proxy-ca.crt." + ownFirst + chooseOne,
	},
	{
		field: "etcd CA", of: func(k *facts.Keys) *facts.Trust { return k.EtcdCA },
		issues: "certificates from an etcd CA", breaks: "one side cannot talk to etcd",
		repair: "Copy etcd's CA from %s to %s. Then run certlatch preflight there, which names the pairs to issue again.",
		merge:  "On every node, add the others' CAs at the end of etcd's CA file." + ownFirst + chooseOne,
	},
}

const (
	ownFirst     = " The node's own must stay first, or kubeadm cannot renew certificates."
	chooseOne    = " Then choose one node's files, and copy them to the others."
	keepOldFiles = " Keep a backup of each file that you replace."
)

func (k trustKind) compare(nodes []facts.Server, env rule.Env) []rule.Finding {
	trust := func(node facts.Server) *facts.Trust { return k.of(node.Report.Keys) }
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node facts.Server) bool { return trust(node) == nil })
	groups := groupBy(nodes, func(node facts.Server) string { return fmt.Sprint(*trust(node)) })
	d := findDispute(groups, func(refuser, issuer facts.Server) bool { return trust(refuser).Refuses(trust(issuer)) }, env.Now)
	if d == nil {
		return nil
	}

	issuers, refusers := namesOf(d.issuers), namesOf(d.refusers)
	problem := fmt.Sprintf("%s %s %s that %s %s not accept, so %s.", text.List(issuers), text.ByCount(issuers, "uses", "use"), k.issues,
		text.List(refusers), text.ByCount(refusers, "does", "do"), k.breaks)
	advice := k.merge + keepOldFiles
	if d.sound != "" {
		advice = fmt.Sprintf(k.repair, text.Show(d.sound), text.List(namesOf(d.odd))) + keepOldFiles
	}
	return []rule.Finding{d.finding(k.field, problem, advice, env)}
}

func (d *dispute) finding(field, problem, advice string, env rule.Env) rule.Finding {
	odd, named := namesOf(d.odd), namesOf(slices.Concat(d.issuers, d.refusers))
	if others := slices.DeleteFunc(slices.Clone(odd), func(name string) bool { return slices.Contains(named, name) }); len(others) > 0 {
		problem += " " + text.List(others) + text.ByCount(others, " differs", " differ") + " too."
	}
	finding := rule.Finding{
		Level: rule.Deny, Field: field, Value: strings.Join(odd, ","), Nodes: odd,
		Problem: problem + env.Facts.NoteOnDownNodes(slices.Concat(named, odd)...), Advice: advice,
	}
	if !d.certain {
		finding.Level = rule.Warn
		finding.Advice = "A report may be out of date, so first run certlatch preflight --publish on " + text.List(namesOf(d.refusers)) + ". If this stays: " + advice
	}
	return finding
}

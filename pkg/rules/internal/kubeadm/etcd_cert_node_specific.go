package kubeadm

import (
	"fmt"
	"path"
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdCertNodeSpecific = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "etcd-cert-node-specific",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "An etcd CA, certificate or key path belongs to one host, and is not known to be on the others.",
		Doc: `Every control-plane node builds its manifests from this one ConfigMap. A path that only one host has goes
unnoticed until an upgrade stops with "failed to create etcd client". To confirm it, run this on each node:

    sudo certlatch preflight

Node reports decide where they can. Otherwise a path in etcd.external passes if:

- it matches kubeadm.sharedFiles, or every API server runs with it;
- it is the founder's, which kubeadm join copied, or the only control-plane node's;
- kubespray named it after a control-plane node, and all of those are etcd hosts.

certlatch fix looks for a key pair that all nodes have. Do not overwrite a copy that works. A node that joined
while another path was stored lacks the founder's. Once the founder is gone, a stored path only warns.
Paths in arguments are never copied, so they need reports.`,
		Needs: []facts.Evidence{facts.Nodes, facts.Pods, facts.DiscoveryInfo}, Latches: true, LacksFile: true,
	},
	State: state(func(config *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		isOwned := func(o owner) bool { return o.name != "" }
		return slices.Concat(reportedFaults(config, env, isOwned), inferredPaths(config, env), inferredArguments(config, env))
	}),
	Change: change(newlyOwnedPaths),
}

func inferredPaths(config *kubeadmconfig.Config, env rule.Env) []rule.Finding {
	if config.External == nil {
		return nil
	}
	var findings []rule.Finding
	client := config.KubeadmClient()
	for _, file := range client.Files() {
		switch o := ownerOf(file.Value, env.Facts); weigh(file.Value, o, config.External, env) {
		case noBasis:
			plans := adviseOnFile(file.Field, config, env)
			findings = append(findings, ownedPath(levelWithoutBasis(file.Value, o, env), file, o, whatMayFail(file, o, env), plans...))
		case hostDeparted:
			findings = append(findings, ownedPath(rule.Warn, file, o,
				"and that host is no longer a Node, so only a copy of it can work.", remedy.Plan{remedy.Publish{}}))
		case cannotTell:
			findings = append(findings, ownedPath(rule.Warn, file, o,
				"and with the node that ran kubeadm init gone, certlatch cannot tell whether the others have it.",
				remedy.Plan{remedy.Publish{}}))
		}
	}
	return asOneProblem(findings, client, env)
}

// levelWithoutBasis is a denial on inference, unless the policy itself refuses every node-named file.
func levelWithoutBasis(file string, o owner, env rule.Env) rule.Level {
	switch {
	case !env.Kubeadm.TrustFoundingNode:
		return rule.Deny
	case wasReportedAtUnseenEdit(file, o, env):
		return rule.Warn
	}
	return inferredDenial(env, usesEtcdFile(file))
}

func inferredArguments(config *kubeadmconfig.Config, env rule.Env) []rule.Finding {
	var findings []rule.Finding
	for _, arg := range config.FileArgs() {
		o, reports := ownerOf(arg.Value, env.Facts), reportsOn(config.HostPathOf(arg.Setting()), env)
		settledByReports := len(reports.lacking()) > 0 || reports.onEveryNode(o) && env.Kubeadm.TrustFoundingNode
		if o.name == "" || isListedAsShared(arg.Value, env) || settledByReports {
			continue
		}
		level, nodes := levelWithoutBasis(config.HostPathOf(arg.Setting()), o, env), "every other control-plane node"
		if others := otherNodes(env.Facts, o.name); len(others) > 0 {
			nodes = text.List(others)
		}
		if len(env.Facts.ControlPlane()) == 1 && env.Kubeadm.TrustFoundingNode {
			level = rule.Warn
		}
		findings = append(findings, ownedPath(level, arg.Setting(), o,
			"but kubeadm would write this argument on "+nodes+" too.", removeOwnedArguments(config, arg, o, env)...))
	}
	return findings
}

// newlyOwnedPaths covers the paths that pass once stored, but that an edit should not move to.
func newlyOwnedPaths(stored, proposed *kubeadmconfig.Config, env rule.Env) []rule.Finding {
	if proposed.External == nil {
		return nil
	}
	var findings []rule.Finding
	client, before := proposed.KubeadmClient(), stored.KubeadmClient().Files()
	for i, file := range client.Files() {
		was := before[i].Value
		if path.Clean(was) == path.Clean(file.Value) {
			continue
		}
		o := ownerOf(file.Value, env.Facts)
		basis := weigh(file.Value, o, proposed.External, env)
		wasShared := stored.External != nil && was != "" && ownerOf(was, env.Facts).name == ""
		replacesSoundName := basis == copiedByJoin && wasShared && isSound(was, env)
		storedIsNoBetter := len(reportsOn(was, env).lacking()) > 0 || was != "" && isUnproven(was, env)

		var level rule.Level
		switch {
		case basis == colocatedEtcd, replacesSoundName && o.prefix != "" && allRunEtcd(proposed.External, env.Facts):
			findings = append(findings, ownedPath(rule.Warn, file, o,
				"which kubespray should have put on every control-plane node, as all are etcd hosts.", remedy.Plan{remedy.Publish{}}))
			continue
		case replacesSoundName && !env.Latching:
			// The founder's file is sound too, and this may be the way back to it.
			level = rule.Warn
		case replacesSoundName, basis == cannotTell && !storedIsNoBetter:
			level = levelWithoutBasis(file.Value, o, env)
		default:
			continue
		}
		finding := ownedPath(level, file, o, whatMayFail(file, o, env), remedy.Plan{remedy.Publish{}})
		if stored.External != nil && was != "" && file != client.CA {
			storedPair := remedy.Pair{Cert: stored.External.CertFile, Key: stored.External.KeyFile}
			keep := remedy.UsePair(proposed, file.Field, storedPair, remedy.Stored, env.Facts)
			finding.Plans = remedy.FirstOf(keep, remedy.Publish{})
		}
		findings = append(findings, finding)
	}
	return asOneProblem(findings, client, env)
}

func ownedPath(level rule.Level, file kubeadmconfig.Setting, o owner, rest string, plans ...remedy.Plan) rule.Finding {
	return rule.Finding{
		Level: level, Field: file.Field, Value: path.Clean(file.Value),
		Problem: fmt.Sprintf("%s is %s's own file, %s", text.Show(file.Value), text.Show(o.name), rest), Plans: plans,
	}
}

// asOneProblem ties the key's finding to the certificate's, if both are one host's.
func asOneProblem(findings []rule.Finding, client kubeadmconfig.Identity, env rule.Env) []rule.Finding {
	if ownerOf(client.Key.Value, env.Facts) == ownerOf(client.Cert.Value, env.Facts) {
		rule.TiePair(findings, client)
	}
	return findings
}

// whatMayFail names the nodes of which nothing is known. It is an inference, and says so.
func whatMayFail(file kubeadmconfig.Setting, o owner, env rule.Env) string {
	unknown := reportsOn(file.Value, env).unknown
	if others := slices.DeleteFunc(slices.Clone(unknown), func(node string) bool { return node == o.name }); len(others) > 0 {
		unknown = others
	}
	switch {
	case !env.Kubeadm.TrustFoundingNode:
		return "and the policy trusts no node-named file."
	case len(unknown) == 0:
		return "and with no facts about the control-plane nodes, nothing shows that the others have it."
	case !o.isNode:
		return "and no control-plane node has that name, so kubeadm upgrade may fail on " + text.List(unknown) + "."
	}
	return "so kubeadm upgrade may fail on " + text.List(unknown) + "."
}

// removeOwnedArguments takes all of one host's files from a component at once, because half a key pair would load nowhere.
func removeOwnedArguments(config *kubeadmconfig.Config, arg kubeadmconfig.Arg, o owner, env rule.Env) []remedy.Plan {
	var names []string
	for _, other := range config.FileArgs() {
		if componentOf(other) == componentOf(arg) && ownerOf(other.Value, env.Facts) == o {
			names = append(names, other.Name)
		}
	}
	return remedy.FirstOf(remedy.RemoveArguments(config, componentOf(arg), slices.Compact(names)...), remedy.EtcdPaths)
}

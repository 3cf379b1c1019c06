package kubeadm

import (
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/pkiname"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdCertNodeSpecific = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "etcd-cert-node-specific",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "An etcd CA, certificate or key path belongs to one host.",
		Doc: `Every control-plane node builds its manifests from this one ConfigMap. A path that only one host has
goes unnoticed until the next upgrade, which stops with "failed to create etcd client". The rule reads
etcd.external, the API server's etcd-*file arguments and the arguments of etcd.local.

A path in etcd.external passes on evidence that every control-plane node has it:

- it is listed in kubeadm.sharedFiles, or its owner is the only control-plane node;
- its owner founded the cluster, so kubeadm join copied it, and it does not replace a shared name;
- kubespray named it after a control-plane node, and all of those are etcd hosts. An edit to it warns.

The node- file of a host that has left the cluster warns once the founder is gone. Paths in arguments are
never copied, so they are denied, or warned about while there is one control-plane node.`,
	},
	State:  state(ownedPaths),
	Change: change(newlyOwnedPaths),
}

// evidence is the reason to believe that every control-plane node has an owned file.
type evidence int

const (
	noEvidence evidence = iota
	onEveryNode
	copiedByJoin
	colocatedEtcd
	hostDeparted
)

func weigh(file string, o owner, etcd *kubeadmconfig.ExternalEtcd, env rule.Env) evidence {
	others := len(otherNodes(env.Facts, o.name))
	isControlPlane := o.isNode && others < len(env.Facts.ControlPlane())
	switch {
	case o.name == "" || isListedAsShared(file, env):
		return onEveryNode
	case !env.Kubeadm.TrustFoundingNode:
		return noEvidence
	case isControlPlane && others == 0:
		return onEveryNode
	case o.name == env.Facts.Founder():
		return copiedByJoin
	case isControlPlane && o.prefix != "" && allRunEtcd(etcd, env.Facts):
		return colocatedEtcd
	case env.Facts.FounderGone() && o.prefix == pkiname.NodePrefix && !o.isNode:
		return hostDeparted
	}
	return noEvidence
}

func ownedPaths(config *kubeadmconfig.Config, env rule.Env) []rule.Finding {
	var findings []rule.Finding
	if config.External != nil {
		for _, file := range config.KubeadmClient().Files() {
			switch o := ownerOf(file.Value, env.Facts); weigh(file.Value, o, config.External, env) {
			case noEvidence:
				findings = append(findings, ownedPath(rule.Deny, file, o, whatFails(o, env)+" "+repair(file.Value, o, env)))
			case hostDeparted:
				findings = append(findings, ownedPath(rule.Warn, file, o, "and that host is no longer a Node. "+verifyOnNodes))
			}
		}
	}

	for _, arg := range config.FileArgs() {
		o := ownerOf(arg.Value, env.Facts)
		if o.name == "" || isListedAsShared(arg.Value, env) {
			continue
		}
		level, nodes := rule.Deny, "every other control-plane node"
		if others := otherNodes(env.Facts, o.name); len(others) > 0 {
			nodes = text.List(others)
		}
		if len(env.Facts.ControlPlane()) == 1 && env.Kubeadm.TrustFoundingNode {
			level = rule.Warn
		}
		findings = append(findings, ownedPath(level, kubeadmconfig.Setting{Field: arg.Field, Value: arg.Value}, o,
			"but kubeadm would write this argument on "+nodes+" too. Remove it, or use a path that is the same on every node."))
	}
	return findings
}

// newlyOwnedPaths covers the paths that are sound once stored, but that an edit should not move to.
func newlyOwnedPaths(stored, proposed *kubeadmconfig.Config, env rule.Env) []rule.Finding {
	if proposed.External == nil {
		return nil
	}
	var findings []rule.Finding
	before := stored.KubeadmClient().Files()
	for i, file := range proposed.KubeadmClient().Files() {
		was := before[i]
		if path.Clean(was.Value) == path.Clean(file.Value) {
			continue
		}
		o := ownerOf(file.Value, env.Facts)
		basis := weigh(file.Value, o, proposed.External, env)
		replacesShared := basis == copiedByJoin && stored.External != nil && was.Value != "" && ownerOf(was.Value, env.Facts).name == ""

		switch {
		case basis == colocatedEtcd, replacesShared && o.prefix != "" && allRunEtcd(proposed.External, env.Facts):
			findings = append(findings, ownedPath(rule.Warn, file, o,
				"which kubespray should have put on every control-plane node, as all are etcd hosts. "+verifyOnNodes))
		case replacesShared:
			findings = append(findings, ownedPath(rule.Deny, file, o, fmt.Sprintf(
				"%s Keep %s, the path that kubeadm join filled on every control-plane node.", whatFails(o, env), text.Show(was.Value))))
		}
	}
	return findings
}

const verifyOnNodes = "Run certlatch preflight on each control-plane node, then list the path in kubeadm.sharedFiles."

func ownedPath(level rule.Level, file kubeadmconfig.Setting, o owner, rest string) rule.Finding {
	return rule.Finding{
		Level: level, Field: file.Field, Value: path.Clean(file.Value),
		Message: fmt.Sprintf("%s is %s's own file, %s", text.Show(file.Value), text.Show(o.name), rest),
	}
}

func whatFails(o owner, env rule.Env) string {
	others := otherNodes(env.Facts, o.name)
	switch {
	case !env.Kubeadm.TrustFoundingNode:
		return "and the policy trusts no node-named file."
	case len(others) == 0:
		return "and with no facts about the control-plane nodes, nothing shows that the others have it."
	case !o.isNode:
		return "and no control-plane node has that name, so kubeadm upgrade would fail on " + text.List(others) + " unless it was copied there."
	}
	return "so kubeadm upgrade would fail on " + text.List(others) + "."
}

// repair names the founder's file where kubespray's naming tells what that is called.
func repair(file string, o owner, env rule.Env) string {
	founder := env.Facts.Founder()
	if founder == "" || o.prefix == "" || !env.Kubeadm.TrustFoundingNode {
		return "Use a path that is the same on every control-plane node, or list this one in kubeadm.sharedFiles."
	}
	name := pkiname.Parse(file)
	if hostname.Short(name.Host) == name.Host {
		founder = hostname.Short(founder)
	}
	founders := text.Show(name.WithStem(pkiname.NodePrefix + founder))
	if !o.isNode && o.prefix == pkiname.NodePrefix {
		// The inventory may call every host something else than its Node does.
		return fmt.Sprintf("Use the founding node's file (%s if the inventory calls it so), or list this one in kubeadm.sharedFiles.", founders)
	}
	return fmt.Sprintf("Use %s, which kubeadm join copied to every control-plane node.", founders)
}

func isListedAsShared(file string, env rule.Env) bool {
	return slices.ContainsFunc(env.Kubeadm.SharedFiles, func(shared string) bool { return path.Clean(shared) == path.Clean(file) })
}

// allRunEtcd reports whether every control-plane node is an etcd endpoint. kubespray gives those every pair.
func allRunEtcd(etcd *kubeadmconfig.ExternalEtcd, facts rule.Facts) bool {
	members := sets.New[string]()
	for _, endpoint := range etcd.Endpoints {
		host := hostname.Of(endpoint)
		members.Insert(facts.NodeAt(host), nodeWithShortNameOf(host, facts))
	}
	return members.HasAll(otherNodes(facts, "")...)
}

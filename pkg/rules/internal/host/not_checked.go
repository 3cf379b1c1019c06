package host

import (
	"fmt"
	"maps"
	"slices"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// NotChecked says what the checks could not judge on this node.
func (s *Node) NotChecked() []rule.NotChecked {
	var entries []rule.NotChecked
	add := func(subject, reason, remedy string) {
		entries = append(entries, rule.NotChecked{Subject: subject, Reason: reason, Remedy: remedy})
	}
	for _, file := range slices.Sorted(maps.Keys(s.Unread)) {
		add(file, text.Show(file)+" "+s.Unread[file].Why+".", s.Unread[file].Remedy)
	}
	manifest := node.ManifestDir + apiServer + ".yaml"
	_, isUnread := s.Unread[manifest]
	switch {
	case isUnread:
	case s.IsJoining():
		add(manifest, "This machine has no static pods and no kubelet.conf, so it was checked as one that is about to join: "+
			"only for the files that a join neither makes nor copies.", "For a node's files in another place, give --root.")
	case s.APIServer() == nil:
		add(manifest, "There is no "+manifest+", so the API server's certificates and keys were not checked.", "Run this on a control-plane node, or give its files with --root.")
	case s.Kubeconfigs[node.KubeletKubeconfig].Absence != "":
		add(node.KubeletKubeconfig, "There is no "+node.KubeletKubeconfig+", so the kubelet's identity was not checked.", "Run this on the node itself, once it has joined.")
	}
	for _, component := range slices.Sorted(maps.Keys(s.Pods)) {
		if s.Pods[component].IsWrapped {
			add(component, component+" is started by a command that is not kubeadm's, so its flags and their files were not checked.", "")
		}
	}
	if s.APIServer().Last("tls-sni-cert-key") != "" {
		add("tls-sni-cert-key", "The API server chooses among further certificates by host name, and those were not checked.", "Check them with openssl x509 -noout -text.")
	}
	if s.IsDerived {
		add("kubeadm-config", "kubeadm-config could not be read from the API server, so this node's manifests stood in for it.", "Run this again once the API is back.")
	}
	for _, evidence := range []facts.Evidence{facts.Nodes, facts.DiscoveryInfo, facts.Pods, facts.Service} {
		if s.Facts.CouldNotRead(evidence) && s.UpgradeTo == 0 {
			add(string(evidence), fmt.Sprintf("Could not read %s (%s), so this node was not fully compared with the cluster.", evidence, s.Facts.Missed(evidence)), "Run it with admin.conf.")
		}
	}
	switch {
	case s.Offline:
		add("etcd", "etcd was not asked for its members, or whether it accepts this node's files, because of --offline.", "Run without it: sudo certlatch preflight")
	case s.EtcdUnseen != "":
		add("etcd", "etcd did not show its members and alarms: "+s.EtcdUnseen+".", "")
	}
	return entries
}

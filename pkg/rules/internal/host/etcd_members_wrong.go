package host

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdMembersWrong = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "etcd-members-wrong",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "etcd has a member without a Node or the reverse, a leftover learner or an alarm, or is split into two clusters.",
		Doc: `A node that was deleted without kubeadm reset stays a member, and the next join or upgrade fails with "etcd cluster is not
healthy". A learner that a failed join has left blocks the next join. A snapshot that was restored on one node alone starts a second
cluster. Members are compared with the Nodes only where etcd is stacked.

An alarm and a split are denials, and with --to so is a member that does not fit. The API does not show etcd's members, so scan
knows of this only from a node's report.`,
		Alert: rule.OnNode, OutlastsEdits: true, Needs: []facts.Evidence{facts.Nodes},
	},
	State: func(s *Node, _ rule.Env) (findings []rule.Finding) {
		add := func(level rule.Level, field, problem string, stopsUpgrade bool) {
			findings = append(findings, rule.Finding{
				Level: level, Field: field, Problem: problem, Plans: remedy.FirstOf(remedy.OneMemberAtATime), IsTransient: level == rule.Warn,
			})
			if stopsUpgrade {
				findings[len(findings)-1].Consequence = rule.StopsUpgrade
			}
		}
		if len(s.Alarms) > 0 {
			add(rule.Deny, "etcd alarm", "etcd has raised "+text.List(s.Alarms)+", so writes fail, and so do an upgrade and a join.", true)
		}
		if a, b := s.inTwoClusters(); a != "" {
			add(rule.Deny, "etcd cluster", text.Show(a)+" and "+text.Show(b)+" are in different etcd clusters.", true)
		}
		strays, lacking := s.compareMembers()
		for _, member := range s.Members {
			switch name := text.Show(cmp.Or(member.Name, strings.Join(member.PeerURLs, ","))); {
			case member.IsLearner:
				add(rule.Warn, "etcd member "+name, "It is still a learner. Unless it is joining now, the next join would fail.", false)
			case member.Name == "":
				add(rule.Warn, "etcd member "+name, "It was added and has never started, so the next join would fail.", false)
			case slices.Contains(strays, member.Name):
				add(rule.Warn, "etcd member "+name, "No control-plane Node goes with it. If it is dead, the next upgrade and the next join would fail.", true)
			}
		}
		if len(lacking) > 0 {
			add(rule.Warn, "etcd members", "This node's etcd has no member for "+text.List(lacking)+". Either that was removed, or the nodes are in different etcd clusters.", true)
		}
		return findings
	},
}

// inTwoClusters returns two of kubeadm's endpoints that gave different cluster IDs, if there are such.
func (s *Node) inTwoClusters() (a, b string) {
	answered := slices.DeleteFunc(slices.Clone(s.Handshakes), func(h node.Handshake) bool { return h.Cluster == 0 || h.Field != s.Handshakes[0].Field })
	for _, other := range answered {
		if other.Cluster != answered[0].Cluster {
			return answered[0].Endpoint, other.Endpoint
		}
	}
	return "", ""
}

// compareMembers returns the members without a Node, and the Nodes without a member.
func (s *Node) compareMembers() (strays, lacking []string) {
	if s.Config.External != nil || s.Members == nil || len(s.Facts.ControlPlane()) == 0 {
		return nil, nil
	}
	// A member may be named otherwise than its Node, and listen on another network.
	byMember := map[string]string{}
	for _, server := range s.Facts.ControlPlane() {
		byMember[server.Pods[kubeadmconfig.Etcd].Flags.Last("name")] = server.Name
	}
	delete(byMember, "")
	matched := sets.New[string]()
	for _, member := range s.Members {
		name := cmp.Or(byMember[member.Name], s.Facts.NodeAt(member.Name))
		for _, url := range member.PeerURLs {
			name = cmp.Or(name, s.Facts.NodeAt(hostname.Of(url)))
		}
		if matched.Insert(name); name == "" {
			strays = append(strays, member.Name)
		}
	}
	for _, server := range s.Facts.ControlPlane() {
		if !matched.Has(server.Name) && !server.Unlabelled {
			lacking = append(lacking, server.Name)
		}
	}
	return strays, lacking
}

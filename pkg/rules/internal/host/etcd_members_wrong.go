package host

import (
	"cmp"
	"fmt"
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
		Summary: "etcd has a member without a Node or the reverse, a leftover learner or an alarm, is nearly full, or is split in two.",
		Doc: `Deleting a Node does not remove its etcd member, and a failed join can leave a learner. Either fails the next join.
The finding has the ID that etcdctl takes, and the page of server-down has the procedure. The API does not show
etcd's members, so scan knows of them only from a node's report.

Two clusters mean that a snapshot was restored on only some nodes. Take a snapshot of each before you choose one.
The alarm NOSPACE ends in three steps: compact, defragment, and disarm. Defragmenting alone makes little room. On k3s and RKE2,
scan --to warns when the database has reached 80% of its quota.

- Remove a member: https://etcd.io/docs/v3.6/op-guide/runtime-configuration/#remove-a-member
- Space quota: https://etcd.io/docs/v3.6/op-guide/maintenance/#space-quota`,
		Needs: []facts.Evidence{facts.Nodes, facts.EtcdStatus, facts.StorageSize}, Alert: rule.OnNode, OutlastsEdits: true,
	},
	State: func(s *Node, _ rule.Env) []rule.Finding { return append(s.brokenEtcd(), s.oddMembers()...) },
}

// MembersRule describes etcd-members-wrong, which the size of k3s's database comes under too.
func MembersRule() rule.Info { return etcdMembersWrong.Info }

const stopsBoth = rule.StopsUpgrade | rule.StopsJoin

func (s *Node) brokenEtcd() (findings []rule.Finding) {
	if len(s.Alarms) > 0 {
		findings = append(findings, rule.Finding{
			Level: rule.Deny, Field: "etcd alarm", Consequence: stopsBoth,
			Problem: "etcd has raised " + text.List(s.Alarms) + ", so writes fail, and so do an upgrade and a join.",
		})
	}
	if a, b := s.inTwoClusters(); a != "" {
		findings = append(findings, rule.Finding{
			Level: rule.Deny, Field: "etcd cluster", Consequence: stopsBoth, Plans: remedy.FirstOf(remedy.OneMemberAtATime),
			Problem: text.Show(a) + " and " + text.Show(b) + " are in different etcd clusters, so API servers see different data.",
		})
	}
	return findings
}

func (s *Node) oddMembers() (findings []rule.Finding) {
	add := func(field, problem string, consequence rule.Consequence) {
		findings = append(findings, rule.Finding{
			Level: rule.Warn, Field: field, Problem: problem, Consequence: consequence, IsTransient: true, Plans: remedy.FirstOf(remedy.OneMemberAtATime),
		})
	}
	strays, lacking := s.compareMembers()
	for _, member := range s.Members {
		field := "etcd member " + text.Show(cmp.Or(member.Name, strings.Join(member.PeerURLs, ",")))
		subject := fmt.Sprintf("The member with the ID %x ", member.ID)
		switch {
		case member.IsLearner:
			add(field, subject+"is still a learner. Unless it is joining now, the next join would fail.", rule.StopsJoin)
		case member.Name == "":
			add(field, subject+"was added and has never started, so the next join would fail.", rule.StopsJoin)
		case slices.Contains(strays, member.Name):
			add(field, subject+"has no control-plane Node. If its machine is gone, the next upgrade and the next join would fail.", stopsBoth)
		}
	}
	if len(lacking) > 0 {
		add("etcd members", "This node's etcd has no member for "+text.List(lacking)+". Either that was removed, or the nodes are in different etcd clusters.", stopsBoth)
	}
	return findings
}

// inTwoClusters returns two of kubeadm's endpoints that gave different cluster IDs, if there are such.
func (s *Node) inTwoClusters() (a, b string) {
	answered := slices.DeleteFunc(slices.Clone(s.Handshakes), func(h node.Handshake) bool {
		return h.Cluster == 0 || h.Field != s.Handshakes[0].Field && h.Field != node.MembersField
	})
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
		matched.Insert(name)
		if name == "" {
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

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// lay replaces the node's etcd directory by the CA and the pairs in a list. A word is a pair's stem, and may be marked:
//
//	a>b  links a to b      a!  has expired      a/  lacks its key      a~  is from another CA      a%  has another pair's key
//
// The word -ca leaves the CA out, and -dir the whole directory.
func (n *node) lay(t *testing.T, list string) {
	t.Helper()
	lab.Check(t, os.RemoveAll(n.path(etcdSSL)))
	if list == "-dir" {
		return
	}
	n.write(t, etcdSSL+"ca.pem", n.etcdCA.CertPEM)
	for word := range strings.FieldsSeq(list) {
		stem, target, isLink := strings.Cut(strings.TrimRight(word, "!/~%"), ">")
		pair := n.etcdCA.Issue(fixture.Leaf{})
		switch {
		case word == "-ca":
			lab.Check(t, os.Remove(n.path(etcdSSL+"ca.pem")))
			continue
		case isLink:
			lab.Check(t, os.Symlink(etcdSSL+target+".pem", n.path(etcdSSL+stem+".pem")))
			lab.Check(t, os.Symlink(target+"-key.pem", n.path(etcdSSL+stem+"-key.pem")))
			continue
		case strings.HasSuffix(word, "!"):
			pair = n.etcdCA.Issue(fixture.Leaf{NotAfter: time.Now().Add(-fixture.Day)})
		case strings.HasSuffix(word, "~"):
			pair = fixture.NewCA("etcd-ca").Issue(fixture.Leaf{})
		case strings.HasSuffix(word, "%"):
			pair.KeyPEM = n.etcdCA.Issue(fixture.Leaf{}).KeyPEM
		}
		n.write(t, etcdSSL+stem+".pem", pair.CertPEM)
		if !strings.HasSuffix(word, "/") {
			n.write(t, etcdSSL+stem+"-key.pem", pair.KeyPEM)
		}
	}
}

// expectPair makes the node's manifests those that kubeadm will write for a pair, because no kubelet would restart a changed pod.
func (n *node) expectPair(t *testing.T, stem string) {
	t.Helper()
	n.write(t, nodeConfigFile, fixture.InitFile(1, strings.ReplaceAll(n.kubesprayConfig("master01"), "node-master01", stem)))
	n.initPhases(t, "control-plane apiserver")
}

// publish has a copy of master01's root speak for another node, which it may only while its kubelet does not contradict that.
func (n *node) publish(t *testing.T, name string) lab.Result {
	t.Helper()
	if file := n.path("/etc/kubernetes/kubelet.conf"); name != "master01" && os.Rename(file, file+".away") == nil {
		defer func() { lab.Check(t, os.Rename(file+".away", file)) }()
	}
	result := n.preflight(t, "--publish", "--node", name)
	return result.Expect(t, result.Code, "Published the report on Node "+name)
}

// What kubeadm join leaves on each node, and what kubespray adds from 2.26.1.
var (
	joined = []string{"node-master01", "node-master01 node-master02", "node-master01 node-master03"}
	linked = []string{
		"node-master01 node-master02>node-master01 node-master03>node-master01",
		"node-master02 node-master01>node-master02 node-master03>node-master02",
		"node-master03 node-master01>node-master03 node-master02>node-master03",
	}
)

func TestVerdictsWithReportsAgreeWithKubeadm(t *testing.T) {
	mostlyComputes(t)
	founder := foundingNode(t)
	healthy := founder.cluster.Config(t)
	const gone, every = "", "node-master01 node-master02 node-master03"
	lateJoiner := append(slices.Clone(joined), "node-master04 node-master03")

	for _, layout := range []struct {
		name, stored string
		// nodes are master01 and up.
		nodes []string
		// failsOn are the numbers of the nodes on which the upgrade fails.
		failsOn string
		// etcdRefuses marks the rows on which the two cannot agree. kubeadm only loads the files, and fails later,
		// when etcd refuses the API server that it started. There is no kubelet here, so etcd is asked directly.
		etcdRefuses string
		// unusable is for a file that is there and has not expired, which is all that the webhook can know of a path.
		// scan then denies through that node's own findings.
		unusable bool
	}{
		{name: "joined, the founder's", stored: "node-master01", nodes: joined},
		{name: "joined, the second's", stored: "node-master02", nodes: joined, failsOn: "13"},
		{name: "joined, the third's", stored: "node-master03", nodes: joined, failsOn: "12"},
		{name: "joined, a shared name that nobody has", stored: "client", nodes: joined, failsOn: "123"},
		{name: "links, the founder's", stored: "node-master01", nodes: linked},
		{name: "links, the second's", stored: "node-master02", nodes: linked},
		{name: "links, the third's", stored: "node-master03", nodes: linked},
		{name: "links, one dangling", stored: "node-master03", nodes: []string{"node-master03>absent", linked[1], linked[2]}, failsOn: "1"},
		{name: "links, one a loop", stored: "client", nodes: []string{"client", "client>client", "client"}, failsOn: "2"},
		{name: "copies of every pair", stored: "node-master03", nodes: []string{every, every, every}},
		{name: "a shared name, as links", stored: "client", nodes: []string{"a client>a", "b client>b", "c client>c"}},
		{name: "a shared name, missing on one", stored: "client", nodes: []string{"client", "client", "node-master03"}, failsOn: "3"},
		{name: "inventory names", stored: "node-inventory1", nodes: []string{"node-inventory1", "node-inventory1 node-inventory2", "node-inventory1"}},
		{name: "inventory names, the second's", stored: "node-inventory2", nodes: []string{"node-inventory1", "node-inventory2", "node-inventory1"}, failsOn: "13"},
		{name: "late joiner, the founder's", stored: "node-master01", nodes: lateJoiner, failsOn: "4"},
		{name: "late joiner, the third's", stored: "node-master03", nodes: lateJoiner, failsOn: "12"},
		{name: "departed founder, its copies", stored: "node-master01", nodes: []string{gone, joined[1], joined[2]}},
		{name: "departed founder, replaced without its pair", stored: "node-master01", nodes: []string{gone, joined[1], joined[2], "node-master04"}, failsOn: "4"},
		{name: "departed founder, replaced with links", stored: "node-master02", nodes: []string{gone, linked[1], linked[2], "node-master04 node-master02>node-master04"}},
		{name: "an expired copy", stored: "node-master01", nodes: []string{joined[0], "node-master01! node-master02", joined[2]}, etcdRefuses: "2"},
		{name: "an expired pair that is not stored", stored: "node-master01", nodes: []string{joined[0], "node-master01 node-master02!", joined[2]}},
		{name: "a missing directory", stored: "node-master01", nodes: []string{joined[0], joined[1], "-dir"}, failsOn: "3"},
		{name: "a missing key", stored: "client", nodes: []string{"client/", "client", "client"}, failsOn: "1"},
		{name: "a missing CA", stored: "client", nodes: []string{"client", "client -ca", "client"}, failsOn: "2"},
		{name: "a single node", stored: "node-master01", nodes: joined[:1]},
		{name: "a pair from another CA", stored: "client", nodes: []string{"client", "client~", "client"}, etcdRefuses: "2", unusable: true},
		{name: "another pair's key", stored: "client", nodes: []string{"client", "client", "client%"}, failsOn: "3", unusable: true},
	} {
		t.Run(layout.name, func(t *testing.T) {
			cluster, n := founder.cluster, founder.clone(t)
			n.store(t, strings.ReplaceAll(healthy, "node-master01", layout.stored))
			n.expectPair(t, layout.stored)
			// Every root passes for master01 with kubeadm, which therefore stays a Node.
			cluster.SetNode(t, fixture.ControlPlaneNode("master04", 4, "v1.34.3"))
			for i := range 4 {
				setControlPlane(t, cluster, nameOf(i), i < len(layout.nodes) && layout.nodes[i] != gone)
			}

			var failed, refused string
			for i, files := range layout.nodes {
				if name := fmt.Sprint("master0", i+1); files != gone {
					n.lay(t, files)
					if strings.Contains(n.publish(t, name).Output, "refused the client certificate") {
						refused += fmt.Sprint(i + 1)
					}
					if upgrade := n.upgrade(t); upgrade.Code != 0 {
						upgrade.Expect(t, 1, "failed to create etcd client")
						failed += fmt.Sprint(i + 1)
					}
				}
			}
			if failed != layout.failsOn || refused != layout.etcdRefuses {
				t.Fatalf("kubeadm fails on the nodes %q, and etcd refuses %q", failed, refused)
			}
			failed += refused

			findings := findingsIn(t, cluster.Command(lab.Certlatch(t), "scan", "--output=json").Run(t))
			var blamed string
			for i := range layout.nodes {
				name := fmt.Sprint("master0", i+1)
				if slices.ContainsFunc(findings, func(f finding) bool { return f.Action == "deny" && blames(f, name, layout.unusable) }) {
					blamed += fmt.Sprint(i + 1)
				}
			}
			if blamed != failed || failed == "" && len(findings) > 0 {
				t.Errorf("kubeadm fails on the nodes %q, but the verdict names %q: %+v", failed, blamed, findings)
			}
		})
	}
}

func setControlPlane(t *testing.T, cluster *lab.Cluster, node string, is bool) {
	t.Helper()
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{"node-role.kubernetes.io/control-plane":%s}}}`, map[bool]string{true: `""`, false: "null"}[is])
	lab.Check(t, cluster.Core.RESTClient().Patch("application/merge-patch+json").Resource("nodes").Name(node).Body(patch).Do(t.Context()).Error())
}

func blames(f finding, node string, inItsOwnReport bool) bool {
	if inItsOwnReport {
		return f.Object == "node/"+node
	}
	_, rest, _ := strings.Cut(f.Message, " on ")
	nodes, _, _ := strings.Cut(rest, "(reported")
	return f.Object == "kubeadm-config" && strings.Contains(nodes, node)
}

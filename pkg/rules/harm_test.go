package rules_test

import (
	"fmt"
	"math/rand/v2"
	"path"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
)

// copyState is the truth about one node's copy of a pair.
type copyState int

const (
	absent copyState = iota
	sound
	expiredLongAgo
	expiredSinceTheReport
	foreign
)

type madeUpNode struct {
	copies map[string]copyState
	// isCurrent is true if it has a report that is evidence. told has the pairs of which its report, however old, says anything.
	isCurrent bool
	told      map[string]bool
}

type madeUpCluster struct {
	nodes  map[string]*madeUpNode
	known  facts.Facts
	policy rules.Policy
	// lacks is what is not known of it, if anything.
	lacks string
}

var stems = []string{"node-master01", "node-master02", "node-master03", "node-master04", "client"}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func makeUpCluster(random *rand.Rand, now time.Time) *madeUpCluster {
	c := &madeUpCluster{nodes: map[string]*madeUpNode{}}
	servers := fixture.Servers([]string{"master01", "master02", "master03", "master04"}[:3+random.IntN(2)]...)
	switch random.IntN(5) {
	case 0:
		servers = servers[1:]
	case 1:
		servers[0].Created = now
	}
	for i, server := range servers {
		n := &madeUpNode{copies: map[string]copyState{}, told: map[string]bool{}}
		for _, stem := range stems {
			n.copies[stem] = pick(random, absent, absent, sound)
		}
		n.copies[m01] = pick(random, sound, sound, sound, sound, absent, expiredLongAgo, expiredSinceTheReport, foreign)
		n.copies["client"] = pick(random, sound, sound, sound, absent, foreign)
		n.copies["node-"+server.Name] = sound
		c.nodes[server.Name] = n
		servers[i].Report, servers[i].NotReady = n.report(random, now), random.IntN(8) == 0
	}
	c.known = facts.NewFacts(servers, fixture.Founded)
	c.lacks = pick(random, "", "", "", "", "reports", "cluster-info", "facts")
	switch c.lacks {
	case "reports":
		c.known = fixture.Changed(c.known, fixture.Founded, func(servers []facts.Server) {
			for i, server := range servers {
				servers[i].Report, c.nodes[server.Name].isCurrent, c.nodes[server.Name].told = nil, false, nil
			}
		})
	case "cluster-info":
		c.known = fixture.Missing(c.known, facts.DiscoveryInfo)
	case "facts":
		c.known = facts.Facts{}
		for _, n := range c.nodes {
			n.isCurrent, n.told = false, nil
		}
	}
	c.policy = fixture.Must(rules.ParsePolicy([]byte(pick(random, "", "", "", "rules: {etcd-file-unavailable: off}", "rules: {etcd-cert-unusable: off}",
		"kubeadm: {trustFoundingNode: false}", "kubeadm: {sharedFiles: [/etc/ssl/etcd/ssl/node-master01*]}", "kubeadm: {denyKubeadmWrites: true}"))))
	return c
}

// report tells the truth, as far as it goes.
func (n *madeUpNode) report(random *rand.Rand, now time.Time) *facts.Report {
	kind := pick(random, "fresh", "fresh", "fresh", "fresh", "old", "partial", "odd", "absent")
	if kind == "absent" {
		return nil
	}
	report := facts.Report{Version: facts.ReportVersion, Time: now.Add(-5 * fixture.Day)}
	n.isCurrent = kind != "old"
	if !n.isCurrent {
		report.Time = now.Add(-40 * fixture.Day)
	}
	files := map[string]facts.File{"ca.pem": {Expires: now.Add(365 * fixture.Day)}}
	for _, stem := range stems {
		n.told[stem] = kind != "partial" || n.copies[stem] != absent && random.IntN(2) == 0
		if n.copies[stem] == absent || !n.told[stem] {
			continue
		}
		entry := map[copyState]facts.File{
			sound:                 {Expires: now.Add(365 * fixture.Day), Key: stem + "-key.pem"},
			expiredLongAgo:        {Expires: now.Add(-100 * fixture.Day), Key: stem + "-key.pem"},
			expiredSinceTheReport: {Expires: now.Add(-fixture.Day), Key: stem + "-key.pem"},
			foreign:               {Expires: now.Add(365 * fixture.Day)},
		}[n.copies[stem]]
		files[stem+".pem"], files[stem+"-key.pem"] = entry, facts.File{}
		if kind == "odd" {
			files["./"+stem+".pem"], files["../ssl/"+stem+".pem"] = entry, entry
		}
	}
	report.Directories = map[string]facts.Directory{path.Clean(fixture.EtcdDir): {Files: files, Complete: kind != "partial"}}
	return facts.ParseReport(report.Encode())
}

// harmed names a node that a current report showed to work with one pair, and that fails with the other.
// The latch may act in ignorance, because the pair that it keeps is the one that has been in use.
func (c *madeUpCluster) harmed(from, to string, mayBeIgnorant bool) string {
	for name, n := range c.nodes {
		if n.isCurrent && n.told[from] && n.copies[from] == sound && n.copies[to] != sound && (n.told[to] || !mayBeIgnorant) {
			return name
		}
	}
	return ""
}

func withPair(stem string) *rules.Object {
	return rules.FromConfigMap(fixture.WrittenBy("kubeadm", fixture.KubeadmConfig(strings.ReplaceAll(good, m01, stem))))
}

func stemOf(file string) string { return strings.TrimSuffix(path.Base(file), ".pem") }

// advisedPair finds a certificate to store in a message, as an operator would.
var advisedPair = regexp.MustCompile(`(?:Use|Keep|probably) (/\S+\.pem)`)

func TestNoLatchRepairOrAdviceBreaksANodeThatAReportShowedToWork(t *testing.T) {
	t.Parallel()
	now, acted := time.Now(), map[string]int{}
	for seed := range uint64(2500) {
		random := rand.New(rand.NewPCG(seed, 1))
		c := makeUpCluster(random, now)
		stored, uploaded := pick(random, m01, m01, "client", "node-master02", "node-master03"), pick(random, stems...)
		judge := func(kind, from, to string) {
			acted[kind]++
			acted[kind+" without "+c.lacks]++
			// Whatever the latch does blindly, it may only keep the founder's pair or a shared one.
			isBlind := c.lacks == "reports" && kind == "latch" && !c.known.FounderGone()
			if c.lacks == "facts" && from != to || c.lacks == "cluster-info" && kind == "repair, proven: false" || isBlind && to != m01 && to != "client" {
				t.Errorf("seed %d: without %s, the %s goes from %s to %s", seed, c.lacks, kind, from, to)
			}
			if name := c.harmed(from, to, kind == "latch"); name != "" {
				t.Errorf("seed %d: the %s takes %s from %s to %s, which fails there", seed, kind, name, from, to)
			}
		}

		write := rules.Write{Stored: withPair(stored), Proposed: withPair(uploaded), Writer: rules.Writer{Manager: "kubeadm"}}
		if repairs := rules.PlanLatch(c.policy, write, c.known, now).Repairs; len(repairs) > 0 {
			judge("latch", uploaded, stemOf(repairs[0].To))
		}

		write.Writer = rules.Writer{}
		inspected := rules.EvaluateCluster(c.policy, rules.ClusterState{Facts: c.known, Objects: []*rules.Object{write.Stored}}, now).Results
		for _, result := range append(inspected, rules.Evaluate(c.policy, write, rules.Cluster{Facts: c.known}, now)...) {
			if result.Field != "etcd.external.certFile" {
				continue
			}
			if match := advisedPair.FindStringSubmatch(result.Worded().Message); match != nil {
				judge("advice", stored, stemOf(match[1]))
			}
			if result.Repair.To == "" {
				continue
			}
			to := stemOf(result.Repair.To)
			judge(fmt.Sprint("repair, proven: ", result.Repair.Proven), stored, to)
			for name, n := range c.nodes {
				if n.copies[to] != sound && (result.Repair.Proven || n.told[to]) {
					t.Errorf("seed %d: the repair stores %s, although it fails on %s (proven: %t)", seed, to, name, result.Repair.Proven)
				}
			}
		}
	}
	for _, kind := range []string{"latch", "latch without reports", "advice", "repair, proven: true", "repair, proven: false"} {
		if acted[kind] < 30 {
			t.Errorf("only %d of the kind %q, so the property shows little", acted[kind], kind)
		}
	}
}

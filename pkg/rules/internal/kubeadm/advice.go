package kubeadm

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/pkiname"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// adviseOnFile offers other pairs for a denial of a file in etcd.external.
func adviseOnFile(field string, config *kubeadmconfig.Config, env rule.Env) []remedy.Plan {
	client, lastResort := config.KubeadmClient(), remedy.Plan{remedy.Publish{}, remedy.EtcdPaths}
	if field == client.CA.Field {
		return []remedy.Plan{lastResort}
	}
	holders := reportedPairs(path.Dir(path.Clean(client.Cert.Value)), env)
	best := bestFirst(holders, env)
	var steps []remedy.Step
	for _, p := range best[:min(len(best), maxCandidates)] {
		if len(holders[p]) == len(env.Facts.ControlPlane()) {
			steps = append(steps, remedy.UsePair(config, field, p, remedy.Reported, env.Facts))
		}
	}
	if founders, isCertain := foundersPair(client, env); isCertain {
		steps = append(steps, remedy.UsePair(config, field, founders, remedy.Founders, env.Facts))
	} else if founders.Cert != "" {
		steps = append(steps, remedy.UsePair(config, field, founders, remedy.FoundersProbably, env.Facts))
	}
	return append(remedy.FirstOf(steps...), lastResort)
}

// A key pair for the API servers is named after a node, or in these words alone.
// Any other, such as prometheus.pem, belongs to another program and may be retired with it.
var clientWords = sets.New(
	"client", "apiserver", "api", "kube", "kubernetes", "k8s", "etcd", "shared", "master", "control", "plane", "node",
)

func isForAPIServers(cert string, env rule.Env) bool {
	name := pkiname.Parse(cert)
	o := ownerOf(cert, env.Facts)
	return name.Prefix == pkiname.NodePrefix || o.name != "" && o.prefix == "" ||
		clientWords.HasAll(strings.FieldsFunc(name.Stem, isSeparator)...) || isListedAsShared(cert, env)
}

// All rules run on each candidate, and a directory can hold a key pair for every worker.
const maxCandidates = 8

// reportedPairs returns the usable pairs in a directory that the policy would accept, and the nodes that report each.
func reportedPairs(dir string, env rule.Env) map[remedy.Pair][]string {
	holders := map[remedy.Pair][]string{}
	for _, node := range env.Facts.ControlPlane() {
		if node.Report == nil {
			continue
		}
		for name, file := range node.Report.Directories[dir].Files {
			if !facts.IsName(name) || !facts.IsName(file.Key) || file.Refused || !isForAPIServers(path.Join(dir, name), env) {
				continue
			}
			p := remedy.Pair{Cert: path.Join(dir, name), Key: path.Join(dir, file.Key)}
			_, cert := node.Report.Lookup(p.Cert, env.Now)
			_, key := node.Report.Lookup(p.Key, env.Now)
			if cert == facts.Present && key == facts.Present && isTrusted(p.Cert, env) && isTrusted(p.Key, env) {
				holders[p] = append(holders[p], node.Name)
			}
		}
	}
	return holders
}

func isTrusted(file string, env rule.Env) bool {
	return env.Kubeadm.TrustFoundingNode || ownerOf(file, env.Facts).name == "" || isListedAsShared(file, env)
}

// bestFirst starts with the pairs that most nodes have, and of those with the one that is likeliest to last.
func bestFirst(holders map[remedy.Pair][]string, env rule.Env) []remedy.Pair {
	return slices.SortedFunc(maps.Keys(holders), func(a, b remedy.Pair) int {
		if len(holders[a]) != len(holders[b]) {
			return len(holders[b]) - len(holders[a])
		}
		if soon := expiresSoon(a, env); soon != expiresSoon(b, env) {
			if soon {
				return 1
			}
			return -1
		}
		return cmp.Or(rank(a, env)-rank(b, env), cmp.Compare(a.Cert, b.Cert), cmp.Compare(a.Key, b.Key))
	})
}

// expiresSoon is true if any node's copy of the certificate expires within ExpiryNotice.
func expiresSoon(p remedy.Pair, env rule.Env) bool {
	deadline := env.Now.Add(rule.ExpiryNotice)
	return slices.ContainsFunc(env.Facts.ControlPlane(), func(node facts.Server) bool {
		if node.Report == nil {
			return false
		}
		expires := node.Report.Directories[path.Dir(p.Cert)].Files[path.Base(p.Cert)].Expires
		return !expires.IsZero() && expires.Before(deadline)
	})
}

// rank prefers a shared name, then the founder's, then another node's.
func rank(p remedy.Pair, env rule.Env) int {
	switch o := ownerOf(p.Cert, env.Facts); {
	case o.name == "":
		return 0
	case o.name == env.Facts.Founder():
		return 1
	}
	return 2
}

// foundersPair infers kubespray's file names for the founder's key pair.
// It is zero if the founder is unknown, if every node has reported, or if that key pair is already configured.
func foundersPair(client kubeadmconfig.Identity, env rule.Env) (founders remedy.Pair, isCertain bool) {
	cert, key := pkiname.Parse(client.Cert.Value), pkiname.Parse(client.Key.Value)
	founder := env.Facts.Founder()
	if founder == "" || cert.Prefix == "" || key.Prefix == "" || !env.Kubeadm.TrustFoundingNode {
		return remedy.Pair{}, false
	}
	if hostname.Short(cert.Host) == cert.Host {
		founder = hostname.Short(founder)
	}
	founders = remedy.Pair{Cert: cert.WithStem(pkiname.NodePrefix + founder), Key: key.WithStem(pkiname.NodePrefix + founder)}
	isConfigured := samePath(founders.Cert, client.Cert.Value) && samePath(founders.Key, client.Key.Value)
	if isConfigured || len(reportsOn(founders.Cert, env).unknown) == 0 {
		return remedy.Pair{}, false
	}
	// Only a file that spells a Node's name shows that the inventory calls the hosts as their Nodes do.
	owner := ownerOf(client.Cert.Value, env.Facts)
	return founders, owner.isNode && (cert.Host == owner.name || cert.Host == hostname.Short(owner.name))
}

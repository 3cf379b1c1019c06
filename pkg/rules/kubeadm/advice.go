package kubeadm

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/pkiname"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/nodereport"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const (
	useSharedPath = "Use a path that is the same on every control-plane node, or list this one in kubeadm.sharedFiles."
	howToKnow     = "Run certlatch preflight --publish on each control-plane node to know."
)

// pair is a client certificate and its key, as paths.
type pair struct{ cert, key string }

// advise ends a denial of a file in etcd.external with what to do, and adds the repair where there is one.
func advise(finding rule.Finding, client kubeadmconfig.Identity, env rule.Env) rule.Finding {
	if finding.Field == client.CA.Field {
		finding.Message += " " + adviseOnOneFile(client.CA.Value, env)
		return finding
	}
	isKey := finding.Field == client.Key.Field
	half := func(p pair) string {
		if isKey {
			return text.Show(p.key)
		}
		return text.Show(p.cert)
	}

	holders := reportedPairs(path.Dir(path.Clean(client.Cert.Value)), env)
	best := mostWidespread(holders, env)
	founders, isCertain := foundersPair(client, env)
	var advice string
	switch {
	case len(holders[best]) > 0 && len(holders[best]) == len(env.Facts.ControlPlane()):
		advice = fmt.Sprintf("Use %s, which every control-plane node reports.", half(best))
		finding = withRepair(finding, client, best, true)
	case founders != pair{} && isCertain:
		advice = fmt.Sprintf("Use %s, which kubeadm join gave only to nodes that joined while it was stored. %s", half(founders), howToKnow)
		finding = withRepair(finding, client, founders, false)
	case founders != pair{}:
		advice = fmt.Sprintf("Use the founding node's file (%s if the inventory calls it so), or list this one in kubeadm.sharedFiles. %s", half(founders), howToKnow)
	case len(holders[best]) > 0:
		advice = whatToCopy(pair{path.Clean(client.Cert.Value), path.Clean(client.Key.Value)}, best, holders, env)
	default:
		advice = useSharedPath
	}
	finding.Message += " " + advice
	return finding
}

func adviseOnOneFile(file string, env rule.Env) string {
	if reports := reportsOn(file, env); len(reports.present) > 0 && len(reports.lacking()) > 0 {
		return "Copy it there from " + text.Show(reports.present[0]) + "."
	}
	return "Use a path that is the same on every control-plane node."
}

func withRepair(finding rule.Finding, client kubeadmconfig.Identity, to pair, proven bool) rule.Finding {
	cert := rule.Repair{Field: client.Cert.Field, From: client.Cert.Value, To: to.cert, Proven: proven}
	key := rule.Repair{Field: client.Key.Field, From: client.Key.Value, To: to.key, Proven: proven}
	finding.Repair, finding.PairedRepair = cert, key
	if finding.Field == client.Key.Field {
		finding.Repair, finding.PairedRepair = key, cert
	}
	return finding
}

// reportedPairs returns the usable pairs in a directory that the policy would accept, and the nodes that report each.
func reportedPairs(dir string, env rule.Env) map[pair][]string {
	holders := map[pair][]string{}
	for _, node := range env.Facts.ControlPlane() {
		if node.Report == nil {
			continue
		}
		for name, file := range node.Report.Directories[dir].Files {
			p := pair{path.Join(dir, name), path.Join(dir, file.Key)}
			_, cert := node.Report.Lookup(p.cert, env.Now)
			_, key := node.Report.Lookup(p.key, env.Now)
			if file.Key != "" && cert == nodereport.Present && key == nodereport.Present && isTrusted(p.cert, env) && isTrusted(p.key, env) {
				holders[p] = append(holders[p], node.Name)
			}
		}
	}
	return holders
}

func isTrusted(file string, env rule.Env) bool {
	return env.Kubeadm.TrustFoundingNode || ownerOf(file, env.Facts).name == "" || isListedAsShared(file, env)
}

// mostWidespread returns the pair that most nodes have, and of those the one that is likeliest to last.
func mostWidespread(holders map[pair][]string, env rule.Env) pair {
	if len(holders) == 0 {
		return pair{}
	}
	return slices.MinFunc(slices.Collect(maps.Keys(holders)), func(a, b pair) int {
		if len(holders[a]) != len(holders[b]) {
			return len(holders[b]) - len(holders[a])
		}
		if soon := expiresSoon(a, env); soon != expiresSoon(b, env) {
			if soon {
				return 1
			}
			return -1
		}
		return cmp.Or(rank(a, env)-rank(b, env), cmp.Compare(a.cert, b.cert), cmp.Compare(a.key, b.key))
	})
}

// expiresSoon is true if any node's copy of the certificate ends within ExpiryNotice, as a retired pair may.
func expiresSoon(p pair, env rule.Env) bool {
	deadline := env.Now.Add(rule.ExpiryNotice)
	return slices.ContainsFunc(env.Facts.ControlPlane(), func(node rule.Node) bool {
		if node.Report == nil {
			return false
		}
		expires := node.Report.Directories[path.Dir(p.cert)].Files[path.Base(p.cert)].Expires
		return !expires.IsZero() && expires.Before(deadline)
	})
}

// rank prefers a shared name, then the founder's, then another node's. etcd's own and its administrators' come last.
func rank(p pair, env rule.Env) int {
	switch o := ownerOf(p.cert, env.Facts); {
	case o.name == "":
		return 0
	case o.prefix != "" && o.prefix != pkiname.NodePrefix:
		return 3
	case o.name == env.Facts.Founder():
		return 1
	}
	return 2
}

// foundersPair infers what kubespray calls the founder's pair. It is zero if nothing tells, or if a report speaks against it.
func foundersPair(client kubeadmconfig.Identity, env rule.Env) (founders pair, isCertain bool) {
	cert, key := pkiname.Parse(client.Cert.Value), pkiname.Parse(client.Key.Value)
	founder := env.Facts.Founder()
	if founder == "" || cert.Prefix == "" || key.Prefix == "" || !env.Kubeadm.TrustFoundingNode {
		return pair{}, false
	}
	if hostname.Short(cert.Host) == cert.Host {
		founder = hostname.Short(founder)
	}
	founders = pair{cert.WithStem(pkiname.NodePrefix + founder), key.WithStem(pkiname.NodePrefix + founder)}
	if reports := reportsOn(founders.cert, env); len(reports.unknown) == 0 || len(reports.lacking())+len(reportsOn(founders.key, env).lacking()) > 0 {
		return pair{}, false
	}
	// Only a file that spells a Node's name shows that the inventory calls the hosts as their Nodes do.
	owner := ownerOf(client.Cert.Value, env.Facts)
	return founders, owner.isNode && (cert.Host == owner.name || cert.Host == hostname.Short(owner.name))
}

// whatToCopy prefers the configured pair, because copying that needs no edit afterwards.
func whatToCopy(configured, best pair, holders map[pair][]string, env rule.Env) string {
	copied, then := best, ", then store that pair"
	if len(holders[configured]) > 0 {
		copied, then = configured, ""
	}
	others := slices.DeleteFunc(otherNodes(env.Facts, ""), func(node string) bool { return slices.Contains(holders[copied], node) })
	return fmt.Sprintf("No pair is reported by every control-plane node. Copy %s and %s from %s to %s%s.",
		text.Show(copied.cert), text.Show(copied.key), text.Show(holders[copied][0]), text.List(others), then)
}

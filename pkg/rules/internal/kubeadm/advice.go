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
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const (
	useSharedPath = "Use a path that is the same on every control-plane node, or list this one in kubeadm.sharedFiles."
	howToKnow     = "To be sure, run certlatch preflight --publish on each control-plane node."
)

// pair is a client certificate and its key, as paths.
type pair struct{ cert, key string }

// asValueOf names the half of the pair that belongs in a field, and then the other.
func (p pair) asValueOf(field string) string {
	if field == kubeadmconfig.KeyFileField {
		return text.Show(p.key) + ", with its certificate " + text.Show(path.Base(p.cert))
	}
	return text.Show(p.cert) + ", with its key " + text.Show(path.Base(p.key))
}

// advise proposes other pairs for a denial of a file in etcd.external, and says what to copy if the gate passes none.
func advise(finding rule.Finding, config *kubeadmconfig.Config, env rule.Env) rule.Finding {
	client := config.KubeadmClient()
	if finding.Field == client.CA.Field {
		finding.Advice = adviseOnOneFile(client.CA.Value, env)
		return finding
	}

	holders := reportedPairs(path.Dir(path.Clean(client.Cert.Value)), env)
	best := bestFirst(holders, env)
	var candidates []rule.Candidate
	for _, p := range best[:min(len(best), maxCandidates)] {
		if len(holders[p]) == len(env.Facts.ControlPlane()) {
			candidate := storePair(config, p, fmt.Sprintf("Use %s. Every control-plane node reports that pair.%s", p.asValueOf(finding.Field), env.Facts.NoteOnDownControlPlane()))
			candidates = append(candidates, withRepair(candidate, finding.Field, client, p))
		}
	}
	if founders, isCertain := foundersPair(client, env); founders != (pair{}) {
		candidates = append(candidates, inferredCandidate(config, finding.Field, founders, isCertain))
	}
	finding.Proposal, finding.Advice = rule.Propose(candidates...), whatToCopy(client, best, holders, env)
	return finding
}

// The gate runs all rules on each candidate, and a directory can hold a pair for every worker.
const maxCandidates = 8

func storePair(config *kubeadmconfig.Config, p pair, advice string) rule.Candidate {
	return rule.Candidate{Config: config.WithEtcdPair(p.cert, p.key), Action: "store " + text.Show(p.cert) + " instead", Advice: advice}
}

func inferredCandidate(config *kubeadmconfig.Config, field string, founders pair, isCertain bool) rule.Candidate {
	candidate := storePair(config, founders, fmt.Sprintf("Use %s. That is the first node's pair, so the others probably have it. %s", founders.asValueOf(field), howToKnow))
	candidate.Inferred = true
	if !isCertain {
		candidate.Advice = fmt.Sprintf("Use the first node's pair. It is probably %s, but check the name on that node. %s", text.Show(founders.cert), howToKnow)
		return candidate
	}
	return withRepair(candidate, field, config.KubeadmClient(), founders)
}

// keepStoredFiles proposes to leave the files in etcd.external as they are stored.
func keepStoredFiles(stored, proposed *kubeadmconfig.Config, file string) *rule.Proposal {
	if stored.External == nil || file == "" {
		return nil
	}
	kept := proposed.WithExternalEtcd(func(etcd *kubeadmconfig.ExternalEtcd) {
		etcd.CAFile, etcd.CertFile, etcd.KeyFile = stored.External.CAFile, stored.External.CertFile, stored.External.KeyFile
	})
	return rule.Propose(rule.Candidate{
		Config: kept, Action: "go back to " + text.Show(file),
		Advice: "Keep " + text.Show(file) + ", which is stored now. If the new file is on every control-plane node, first run certlatch preflight --publish on each.",
	})
}

func adviseOnOneFile(file string, env rule.Env) string {
	if reports := reportsOn(file, env); len(reports.present) > 0 && len(reports.lacking()) > 0 {
		return "Copy it there from " + text.Show(reports.present[0]) + ", and publish the reports again."
	}
	return "Use a path that is the same on every control-plane node."
}

func withRepair(candidate rule.Candidate, field string, client kubeadmconfig.Identity, to pair) rule.Candidate {
	cert := rule.Repair{Field: client.Cert.Field, From: client.Cert.Value, To: to.cert, Proven: !candidate.Inferred}
	key := rule.Repair{Field: client.Key.Field, From: client.Key.Value, To: to.key, Proven: !candidate.Inferred}
	candidate.Repair, candidate.PairedRepair = cert, key
	if field == client.Key.Field {
		candidate.Repair, candidate.PairedRepair = key, cert
	}
	return candidate
}

// reportedPairs returns the usable pairs in a directory that the policy would accept, and the nodes that report each.
func reportedPairs(dir string, env rule.Env) map[pair][]string {
	holders := map[pair][]string{}
	for _, node := range env.Facts.ControlPlane() {
		if node.Report == nil {
			continue
		}
		for name, file := range node.Report.Directories[dir].Files {
			if !facts.IsName(name) || !facts.IsName(file.Key) || file.Refused {
				continue
			}
			p := pair{path.Join(dir, name), path.Join(dir, file.Key)}
			_, cert := node.Report.Lookup(p.cert, env.Now)
			_, key := node.Report.Lookup(p.key, env.Now)
			if cert == facts.Present && key == facts.Present && isTrusted(p.cert, env) && isTrusted(p.key, env) {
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
func bestFirst(holders map[pair][]string, env rule.Env) []pair {
	return slices.SortedFunc(maps.Keys(holders), func(a, b pair) int {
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
	return slices.ContainsFunc(env.Facts.ControlPlane(), func(node facts.Server) bool {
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

// foundersPair infers what kubespray calls the founder's pair. It is zero if nothing tells, or if the reports leave nothing to infer.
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
	if len(reportsOn(founders.cert, env).unknown) == 0 || samePath(founders.cert, client.Cert.Value) && samePath(founders.key, client.Key.Value) {
		return pair{}, false
	}
	// Only a file that spells a Node's name shows that the inventory calls the hosts as their Nodes do.
	owner := ownerOf(client.Cert.Value, env.Facts)
	return founders, owner.isNode && (cert.Host == owner.name || cert.Host == hostname.Short(owner.name))
}

// whatToCopy prefers the configured pair, because copying that needs no edit afterwards.
func whatToCopy(client kubeadmconfig.Identity, best []pair, holders map[pair][]string, env rule.Env) string {
	copied, then := pair{path.Clean(client.Cert.Value), path.Clean(client.Key.Value)}, "."
	sources := holders[copied]
	switch owner := NodeNamedIn(copied.cert, env.Facts); {
	case !isTrusted(copied.cert, env) && len(best) == 0:
		return useSharedPath
	case len(sources) > 0:
	case len(best) > 0:
		copied, sources, then = best[0], holders[best[0]], ". After that, certlatch fix can store that pair."
	case owner != "" && slices.Contains(reportsOn(copied.cert, env).unknown, owner) && !reportsOn(copied.cert, env).doubted:
		sources = []string{owner}
	case len(reportsOn(copied.cert, env).expired) > 0:
		return "Renew it on every control-plane node, then run certlatch preflight --publish on each."
	case len(reportsOn(copied.cert, env).missing) > 0:
		return "Put a working pair at these paths on every control-plane node, then run certlatch preflight --publish on each."
	default:
		return useSharedPath
	}
	others := slices.DeleteFunc(otherNodes(env.Facts, ""), func(node string) bool { return slices.Contains(sources, node) })
	if len(others) == 0 {
		return useSharedPath
	}
	isUp := func(node string) bool { return env.Facts.NoteOnDownNodes(node) == "" }
	source := sources[max(slices.IndexFunc(sources, isUp), 0)]
	return fmt.Sprintf("Copy %s and %s from %s to %s, then run certlatch preflight --publish there%s",
		text.Show(copied.cert), text.Show(copied.key), text.Show(source), text.List(others), then+env.Facts.NoteOnDownNodes(source))
}

package agreement

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const encryptionField = "encryption key"

// compareEncryption gives at most one finding, on the first resource about which the nodes disagree.
func compareEncryption(env rule.Env) []rule.Finding {
	nodes := withEncryption(withKeys(env.Facts, env.Now))
	groups := groupBy(nodes, func(node facts.Server) string {
		return fmt.Sprint(node.Report.Keys.SigningKey(), node.Report.Keys.Encryption)
	})
	resources := sets.New[string]()
	for _, group := range groups {
		resources = resources.Union(sets.KeySet(group[0].Report.Keys.Encryption))
	}

	for _, resource := range sets.List(resources) {
		cannotRead := func(reader, writer facts.Server) bool {
			return !slices.ContainsFunc(keysFor(reader, resource), func(key facts.EncryptionKey) bool {
				return sameKey(key, keysFor(writer, resource)[0], secretsCompare(reader, writer))
			})
		}
		if d := findDispute(groups, cannotRead, env); d != nil {
			return []rule.Finding{unreadable(d, resource, env)}
		}
	}
	for _, resource := range sets.List(resources) {
		clash := func(a, b facts.Server) bool { return clashingName(a, b, resource) != "" }
		if d := findDispute(groups, clash, env); d != nil {
			return []rule.Finding{spareKeysClash(d, resource, env)}
		}
	}
	if len(nodes) < len(env.Facts.ControlPlane()) {
		return loadedFilesDiffer(env)
	}
	return nil
}

// loadedFilesDiffer is only a warning, because a rotation or a comment also makes two files differ.
func loadedFilesDiffer(env rule.Env) []rule.Finding {
	answered := where(env.Facts.ControlPlane(), func(server facts.Server) bool { return server.Answer != nil && server.Answer.Encryption != "" })
	groups := groupBy(answered, func(server facts.Server) string { return server.Answer.Encryption })
	if len(groups) < 2 || answered[0].IsK3sOrRKE2() {
		return nil
	}
	finding := warning("encryption file", oddOnes(groups), fmt.Sprintf("The one that runs on %s is not the one on %s. Outside a rotation, one side may not be able to read the other's Secrets.",
		text.List(namesOf(slices.Concat(groups[1:]...))), text.List(namesOf(groups[0]))))
	finding.Plans = []remedy.Plan{{remedy.Publish{}, remedy.KeepEncryptionKeys}}
	return []rule.Finding{finding}
}

func unreadable(d *dispute, resource string, env rule.Env) rule.Finding {
	writers, readers, key := namesOf(d.issuers), namesOf(d.refusers), keysFor(d.issuers[0], resource)[0]
	how := "with the key " + text.Show(key.Name)
	if key.Name == facts.Identity {
		how = "without encryption"
	}
	why := ""
	if slices.ContainsFunc(keysFor(d.refusers[0], resource), func(other facts.EncryptionKey) bool { return other.Name == key.Name }) {
		why = " There, that name stands for another secret, or another version of KMS."
	}
	problem := fmt.Sprintf("%s %s %s %s, and %s cannot read that.%s", text.List(writers), text.ByCount(writers, "stores", "store"), text.Show(resource), how, text.List(readers), why)

	note := remedy.KeepEncryptionKeys
	if slices.ContainsFunc(slices.Concat(d.issuers, d.refusers), func(node facts.Server) bool { return len(node.Report.Keys.Encryption) == 0 }) {
		note = remedy.KeepEncryptionOn
	}
	return d.finding(encryptionField, problem, env, note)
}

func spareKeysClash(d *dispute, resource string, env rule.Env) rule.Finding {
	problem := fmt.Sprintf("The key %s has one secret on %s and another on %s. Nothing is encrypted with it now, but the next step of a rotation would make %s unreadable.",
		text.Show(clashingName(d.issuers[0], d.refusers[0], resource)), text.List(namesOf(d.issuers)), text.List(namesOf(d.refusers)), text.Show(resource))
	finding := d.finding(encryptionField, problem, env, remedy.KeepEncryptionKeys)
	finding.Level = rule.Warn
	return finding
}

// clashingName returns a key name for which two nodes have no secret in common, or "".
func clashingName(a, b facts.Server, resource string) string {
	macs := func(node facts.Server, name string) (found []string) {
		for _, key := range keysFor(node, resource) {
			if key.Name == name && key.MAC != "" {
				found = append(found, key.MAC)
			}
		}
		return found
	}
	for _, key := range keysFor(a, resource) {
		ours, theirs := macs(a, key.Name), macs(b, key.Name)
		if secretsCompare(a, b) && len(ours) > 0 && len(theirs) > 0 && !facts.Overlap(ours, theirs) {
			return key.Name
		}
	}
	return ""
}

func withEncryption(nodes []facts.Server) []facts.Server {
	return slices.DeleteFunc(slices.Clone(nodes), func(node facts.Server) bool { return node.Report.Keys.Encryption == nil })
}

func keysFor(node facts.Server, resource string) []facts.EncryptionKey {
	return node.Report.Keys.Encryption.For(resource)
}

// secretsCompare is true if two nodes' MACs were made under one key.
func secretsCompare(a, b facts.Server) bool {
	return a.Report.Keys.SigningKey() != "" && a.Report.Keys.SigningKey() == b.Report.Keys.SigningKey()
}

func sameKey(a, b facts.EncryptionKey, bySecret bool) bool {
	if !bySecret {
		a.MAC = ""
	}
	return a.MayBe(b)
}

func secretsNotCompared(nodes []facts.Server) []rule.NotChecked {
	nodes = slices.DeleteFunc(withEncryption(nodes), func(node facts.Server) bool { return len(node.Report.Keys.Encryption) == 0 })
	if len(nodes) < 2 {
		return nil
	}
	groups := groupBy(nodes, func(node facts.Server) string { return node.Report.Keys.SigningKey() })
	others := slices.Concat(groups[1:]...)
	if groups[0][0].Report.Keys.SigningKey() == "" {
		others = nodes
	}
	if len(others) == 0 {
		return nil
	}
	return []rule.NotChecked{{
		Subject: strings.Join(namesOf(others), ", "),
		Reason:  "The encryption keys of " + text.List(namesOf(others)) + " were compared by name alone, because the nodes do not report the same token signing key.",
		Remedy:  "Once they have one token key, run there: sudo certlatch preflight --publish",
	}}
}

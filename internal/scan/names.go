package scan

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// listNames describes a Secret's names. inUse are the addresses and names by which this scan reached the cluster.
func (s *Scan) listNames(secret *metav1.ObjectMeta, inUse []string) output.Names {
	// Whatever else is known, pruning one of these would lock the user out.
	var ours []string
	for _, address := range inUse {
		if address != "" {
			ours = append(ours, hostname.Canonical(hostname.Of(address)))
		}
	}
	policy := s.Policy
	policy.Serving.RequiredNames = slices.Concat(policy.Serving.RequiredNames, ours)
	names, whyNotPrune := rules.ServingNames(policy, s.Find(secret.Name), s.Facts)

	listed := output.Names{Object: secret.Name, WhyNotPrune: whyNotPrune, ResourceVersion: secret.ResourceVersion}
	var unneeded []string
	for _, name := range names {
		if slices.Contains(ours, hostname.Canonical(name.Name)) && name.Need == rules.RequiredByPolicy {
			name.Need = "this kubeconfig uses it"
		}
		if name.Need == "" {
			unneeded = append(unneeded, name.Name)
		}
		listed.Names = append(listed.Names, output.Name{Name: text.Show(name.Name), Need: text.Line(name.Need), InCertificate: name.InCertificate})
	}
	for _, key := range slices.Sorted(maps.Keys(secret.Annotations)) {
		if whyNotPrune == "" && strings.HasPrefix(key, rules.NamePrefix) && slices.Contains(unneeded, text.WithoutKey(secret.Annotations[key])) {
			listed.Prune = append(listed.Prune, key)
		}
	}
	return listed
}

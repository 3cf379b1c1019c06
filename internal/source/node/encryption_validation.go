package node

import (
	"maps"
	"slices"
	"strings"

	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// These are the checks on which the API server exits. Its own validation needs CEL, and is too large to link.

// faultInEntry ends the sentence "The path ...", or is empty.
func (e encryptionReader) faultInEntry(entry apiserverv1.ResourceConfiguration) string {
	switch {
	case len(entry.Resources) == 0:
		return "has an entry without resources"
	case len(entry.Providers) == 0:
		return "has an entry without providers"
	}
	if fault := faultInResources(entry.Resources); fault != "" && !e.takesAnyResource {
		return fault
	}
	for _, provider := range entry.Providers {
		if fault := faultInProvider(provider); fault != "" {
			return fault
		}
	}
	return ""
}

func faultInResources(resources []string) string {
	for i, resource := range resources {
		if fault := faultInResource(resource); fault != "" {
			return "lists " + text.Show(resource) + ", " + fault
		}
		for _, other := range resources[:i] {
			if other == resource || covers(other, resource) || covers(resource, other) {
				return "lists " + text.Show(other) + " and " + text.Show(resource) + " in one entry, where they overlap"
			}
		}
	}
	return ""
}

func faultInResource(resource string) string {
	name, group, _ := strings.Cut(resource, ".")
	switch {
	case resource != strings.ToLower(resource):
		return "which has capital letters"
	case resource == "*", group == "*" && name != "*":
		return "which is no valid wildcard"
	case group == "events.k8s.io", group == "extensions":
		return "whose group is not stored under that name"
	case slices.Contains([]string{"apiserveripinfo", "serviceipallocations", "servicenodeportallocations"}, resource):
		return "which has no REST API"
	}
	return ""
}

func faultInProvider(p apiserverv1.ProviderConfiguration) string {
	kinds := slices.DeleteFunc([]bool{p.AESCBC != nil, p.AESGCM != nil, p.Secretbox != nil, p.KMS != nil, p.Identity != nil}, func(is bool) bool { return !is })
	switch kms := p.KMS; {
	case len(kinds) > 1:
		return "has two providers in one item of the list, as when a dash is missing"
	case kms == nil:
	case kms.Name == "" || !strings.HasPrefix(kms.Endpoint, "unix:"):
		return "has a KMS provider without a name, or without a unix:// endpoint"
	case kms.APIVersion != "" && kms.APIVersion != "v1" && kms.APIVersion != "v2":
		return "has a KMS provider whose apiVersion is neither v1 nor v2"
	case kms.APIVersion == "v2" && (kms.CacheSize != nil || strings.Contains(kms.Name, ":")):
		return "has a KMS v2 provider with a cachesize, or with a colon in its name"
	}
	return ""
}

// covers reports whether a wildcard such as *.apps includes another resource. The core group's is "*.".
func covers(wildcard, resource string) bool {
	_, group, _ := strings.Cut(resource, ".")
	return wildcard != resource && (wildcard == "*.*" || wildcard == "*."+group)
}

// wildcardOver returns the wildcard of an earlier entry that hides a resource, or "".
func wildcardOver(resource string, earlier facts.Encryption) string {
	for _, wildcard := range slices.Sorted(maps.Keys(earlier)) {
		if covers(wildcard, resource) {
			return wildcard
		}
	}
	return ""
}

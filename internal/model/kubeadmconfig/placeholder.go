package kubeadmconfig

import (
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
)

// isPlaceholder reports whether a value is left for cloud-init to fill in. Cluster API stores it as it is.
func isPlaceholder(value string) bool {
	_, rest, opened := strings.Cut(value, "{{")
	return opened && strings.Contains(rest, "}}")
}

// PlaceholderSANs returns the SANs that are still a template.
func (c *Config) PlaceholderSANs() []Problem {
	var list []Problem
	for _, san := range slices.Concat(c.apiServerSANs(), c.LocalEtcdSANs) {
		if isPlaceholder(san.Value) {
			list = append(list, Problem{
				Field: san.Field, Value: san.Value,
				Detail: text.Show(san.Value) + " is a placeholder. Nothing fills it in when kubeadm reads the ConfigMap, so the certificates of a node that joins will lack that name.",
				Advice: "If clients need the name, write it out. Otherwise remove the entry.",
			})
		}
	}
	return list
}

func (c *Config) apiServerSANs() []Setting {
	sans := make([]Setting, len(c.CertSANs))
	for i, name := range c.CertSANs {
		sans[i] = Setting{Field: "apiServer.certSANs", Value: name}
	}
	return sans
}

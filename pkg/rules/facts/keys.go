package facts

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"
)

// Keys is what a server signs or encrypts with, and all that it accepts. A part that it could not read is nil.
type Keys struct {
	Tokens       *Trust `json:"tokens,omitempty"`
	ClusterCA    *Trust `json:"clusterCA,omitempty"`
	FrontProxyCA *Trust `json:"frontProxyCA,omitempty"`
	EtcdCA       *Trust `json:"etcdCA,omitempty"`
	// Encryption is empty, and not nil, for an API server that encrypts nothing.
	Encryption Encryption `json:"encryption,omitzero"`

	// TokenFiles has the digests of the public keys in each file of token keys, by its path on the node.
	TokenFiles map[string][]string `json:"tokenFiles,omitempty"`
	// ServingCAs are the digests of the CAs above the API server's certificate.
	ServingCAs []string `json:"servingCAs,omitempty"`
	// Changed is when a file last changed that the API server reads only at its start.
	Changed time.Time `json:"changed,omitzero"`

	// The rest is absent from the reports of release 0.3.0. Since is when the keys above last changed.
	Since    time.Time `json:"since,omitzero"`
	HasCAKey bool      `json:"hasCAKey,omitempty"` // only 0.4.0 wrote it
	// Kubeconfigs has when the certificate in the kubeconfig of each component last changed.
	Kubeconfigs map[string]time.Time `json:"kubeconfigs,omitempty"`
	// Former are the last few keys that encrypted on this node.
	Former []FormerKey `json:"former,omitempty"`

	// The rest is absent from the reports of release 0.4.0, whose Format is zero.
	Format int `json:"format,omitempty"`
	// EncryptionUnknownBefore is when the encryption file last changed before the node's first report.
	EncryptionUnknownBefore time.Time `json:"encryptionUnknownBefore,omitzero"`
	// Clients has a digest of the certificate in each component's kubeconfig.
	Clients map[string]string `json:"clients,omitempty"`
}

// FormerKey was the first in the file up to Until at least, and no longer at Gone.
type FormerKey struct {
	Resource string        `json:"resource"`
	Key      EncryptionKey `json:"key"`
	Until    time.Time     `json:"until"`
	Gone     time.Time     `json:"gone"`
}

// Trust holds the digests of public keys.
type Trust struct {
	// Issues has the keys that vouch for each credential of this server: its signer, and any CAs above that.
	Issues  [][]string `json:"issues"`
	Accepts []string   `json:"accepts"`
}

// Refuses reports whether the other server has a credential for which this one accepts no key.
func (t *Trust) Refuses(other *Trust) bool {
	return slices.ContainsFunc(other.Issues, func(chain []string) bool { return !Overlap(chain, t.Accepts) })
}

// Overlap reports whether two lists of digests have one in common.
func Overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(digest string) bool { return slices.Contains(b, digest) })
}

// SigningKey returns the digest of the key that signs tokens, or "" if it is unknown.
func (k *Keys) SigningKey() string {
	if k == nil || k.Tokens == nil || len(k.Tokens.Issues) == 0 || len(k.Tokens.Issues[0]) == 0 {
		return ""
	}
	return k.Tokens.Issues[0][0]
}

// KeyDigest names a public key in DER.
func KeyDigest(publicKey []byte) string {
	sum := sha256.Sum256(publicKey)
	return hex.EncodeToString(sum[:8])
}

// Encryption has the keys for each resource, or pattern of resources. The first one encrypts.
type Encryption map[string][]EncryptionKey

// EncryptionKey is one key of a provider.
type EncryptionKey struct {
	// Name is like aescbc/key1, or is Identity.
	Name string `json:"name"`
	// MAC tells one secret from another. It is keyed with the token signing key, so a reader can test no guess,
	// and it compares only between servers that sign with the same key. A KMS key has none.
	MAC string `json:"mac,omitempty"`
	// API is the version of a KMS plugin's protocol, if that is known.
	API string `json:"api,omitempty"`
}

// MayBe reports whether nothing that is known of both tells two keys apart.
func (k EncryptionKey) MayBe(other EncryptionKey) bool {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	return k.Name == other.Name && agree(k.MAC, other.MAC) && agree(k.API, other.API)
}

// RepeatedName returns the name under which an aescbc list has two secrets, or "". Such a list loses about one value in 255.
func (e Encryption) RepeatedName() string {
	for _, resource := range slices.Sorted(maps.Keys(e)) {
		for i, key := range e[resource] {
			clashes := func(other EncryptionKey) bool { return other.Name == key.Name && !other.MayBe(key) }
			if strings.HasPrefix(key.Name, "aescbc/") && slices.ContainsFunc(e[resource][:i], clashes) {
				return key.Name
			}
		}
	}
	return ""
}

// EncryptionField is where a node's finding on its encryption file stands.
const EncryptionField = "kube-apiserver.yaml --encryption-provider-config"

// Identity is the provider that does not encrypt.
const Identity = "identity"

// For returns the keys of the entry that covers a resource such as deployments.apps.
func (e Encryption) For(resource string) []EncryptionKey {
	_, group, _ := strings.Cut(resource, ".")
	for _, pattern := range []string{resource, "*." + group, "*.*"} {
		if keys := e[pattern]; len(keys) > 0 {
			return keys
		}
	}
	return []EncryptionKey{{Name: Identity}}
}

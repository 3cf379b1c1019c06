package node

import (
	"crypto"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"errors"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/yamlguard"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// encryptionFile is the part of an EncryptionConfiguration that says which keys there are.
type encryptionFile struct {
	Resources []struct {
		Resources []string `json:"resources"`
		// Each entry has one key: the provider's kind.
		Providers []map[string]provider `json:"providers"`
	} `json:"resources"`
}

type provider struct {
	// Name is that of a KMS plugin.
	Name string `json:"name"`
	Keys []struct {
		Name   string `json:"name"`
		Secret []byte `json:"secret"`
	} `json:"keys"`
}

func (r *reader) readEncryption() {
	file := r.FileOf(kubeadmconfig.APIServer, "encryption-provider-config")
	if file == "" {
		r.Encryption = facts.Encryption{}
		return
	}
	data, err := r.root.read(file)
	if err == nil {
		signer := r.keys[r.FileOf(kubeadmconfig.APIServer, "service-account-signing-key-file")]
		r.Encryption, err = parseEncryption(data, macKey(signer))
	}
	if err != nil {
		r.noteUnread(file, err)
	}
	r.EncryptionModified = r.root.modified(file)
}

func parseEncryption(data, macKey []byte) (facts.Encryption, error) {
	var file encryptionFile
	// The parser's error could quote a secret.
	unreadable := errors.New("it is not an EncryptionConfiguration")
	if yamlguard.CheckAliases(string(data)) != nil {
		return nil, unreadable
	}
	// Like the API server, this takes a file that starts with a brace for JSON.
	data, err := yaml.ToJSON(data)
	if err != nil || json.Unmarshal(data, &file) != nil || len(file.Resources) == 0 {
		return nil, unreadable
	}
	encryption := facts.Encryption{}
	for _, entry := range file.Resources {
		var keys []facts.EncryptionKey
		for _, providers := range entry.Providers {
			for kind, p := range providers {
				keys = append(keys, p.describe(kind, macKey)...)
			}
		}
		for _, resource := range entry.Resources {
			resource = text.Line(resource)
			encryption[resource] = append(encryption[resource], keys...)
		}
	}
	return encryption, nil
}

func (p provider) describe(kind string, macKey []byte) []facts.EncryptionKey {
	named := func(name string) string { return text.Line(kind) + "/" + text.Show(name) }
	switch kind {
	case facts.Identity:
		return []facts.EncryptionKey{{Name: facts.Identity}}
	case "kms":
		return []facts.EncryptionKey{{Name: named(p.Name)}}
	}
	var keys []facts.EncryptionKey
	for _, key := range p.Keys {
		described := facts.EncryptionKey{Name: named(key.Name)}
		if macKey != nil {
			mac := hmac.New(sha256.New, macKey)
			mac.Write(key.Secret)
			described.MAC = hex.EncodeToString(mac.Sum(nil)[:8])
		}
		keys = append(keys, described)
	}
	return keys
}

// macKey derives a key that every server has and no reader of Nodes has. It is nil without a token signing key.
// Reports of different releases are compared, so this must not change.
func macKey(signer crypto.Signer) []byte {
	private, err := x509.MarshalPKCS8PrivateKey(signer)
	if err != nil {
		return nil
	}
	key, _ := hkdf.Key(sha256.New, private, nil, "certlatch encryption key comparison", sha256.Size) // fails only for a longer key
	return key
}

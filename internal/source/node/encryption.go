package node

import (
	"crypto"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	"sigs.k8s.io/json"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/yamlguard"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

func (r *reader) readEncryption() {
	// Its flags are unknown, which is not the same as having no encryption.
	if r.Pods[kubeadmconfig.APIServer].IsWrapped {
		return
	}
	file := r.FileOf(kubeadmconfig.APIServer, "encryption-provider-config")
	if file == "" {
		r.Encryption = facts.Encryption{}
		return
	}
	data, err := r.root.read(file)
	if absent, isAbsence := errors.AsType[absence](err); isAbsence {
		r.EncryptionFault = string(absent)
	} else if err != nil {
		r.noteUnread(file, err)
	} else {
		signer := r.keys[r.FileOf(kubeadmconfig.APIServer, "service-account-signing-key-file")]
		minor, _ := kubeadmconfig.Minor(r.Pods[kubeadmconfig.APIServer].Version())
		hasKMSv1 := minor < 29 || isGateOn(r.APIServer().List("feature-gates"), "KMSv1")
		reader := encryptionReader{macKey: macKey(signer), isStrict: minor >= 31, hasKMSv1: hasKMSv1, takesAnyResource: minor < 27}
		r.Encryption, r.EncryptionFault = reader.parse(data)
	}
	r.EncryptionModified = r.root.Modified(file)
}

// isGateOn reads a list of feature gates as a component does: the last entry counts, in any spelling of true.
func isGateOn(gates []string, wanted string) (isOn bool) {
	for _, gate := range gates {
		if name, value, _ := strings.Cut(gate, "="); strings.TrimPrefix(name, "kube:") == wanted {
			isOn, _ = strconv.ParseBool(value)
		}
	}
	return isOn
}

// encryptionReader reads an EncryptionConfiguration as one node's API server would.
type encryptionReader struct {
	macKey             []byte
	isStrict, hasKMSv1 bool
	// takesAnyResource is true before 1.27, which brought wildcards and the checks on the names of resources.
	takesAnyResource bool
}

// parse returns the keys, or why the API server would exit. That never quotes the file, which holds secrets.
func (e encryptionReader) parse(data []byte) (_ facts.Encryption, fault string) {
	var file apiserverv1.EncryptionConfiguration
	var unknown []error
	err := yamlguard.CheckAliases(string(data))
	if err == nil {
		// Like the API server, this takes a file that starts with a brace for JSON.
		data, err = yaml.ToJSON(data)
	}
	if err == nil {
		unknown, err = json.UnmarshalStrict(data, &file, json.DisallowUnknownFields)
	}
	switch {
	case err != nil || !strings.HasPrefix(file.Kind, "EncryptionConfig") || len(file.Resources) == 0:
		return nil, "is not an EncryptionConfiguration"
	case file.APIVersion != "apiserver.config.k8s.io/v1" && (file.APIVersion != "v1" || file.Kind != "EncryptionConfig"):
		return nil, "does not have the apiVersion apiserver.config.k8s.io/v1"
	case e.isStrict && len(unknown) > 0:
		return nil, "has a field that the API server does not know"
	}
	encryption := facts.Encryption{}
	for _, entry := range file.Resources {
		if fault := e.faultInEntry(entry); fault != "" {
			return nil, fault
		}
		var keys []facts.EncryptionKey
		for _, provider := range entry.Providers {
			described, fault := e.describe(provider)
			if fault != "" {
				return nil, fault
			}
			keys = append(keys, described...)
		}
		for _, resource := range entry.Resources {
			resource = text.Line(resource)
			if wildcard := wildcardOver(resource, encryption); wildcard != "" && !e.takesAnyResource {
				return nil, "lists " + text.Show(resource) + " behind " + text.Show(wildcard)
			}
			encryption[resource] = append(encryption[resource], keys...)
		}
	}
	return encryption, ""
}

func (e encryptionReader) describe(p apiserverv1.ProviderConfiguration) (keys []facts.EncryptionKey, fault string) {
	switch {
	case p.Identity != nil:
		return []facts.EncryptionKey{{Name: facts.Identity}}, ""
	case p.KMS != nil && p.KMS.APIVersion == "v2":
		return []facts.EncryptionKey{{Name: "kms/" + text.Show(p.KMS.Name), API: "v2"}}, ""
	case p.KMS != nil && e.hasKMSv1:
		return []facts.EncryptionKey{{Name: "kms/" + text.Show(p.KMS.Name), API: "v1"}}, ""
	case p.KMS != nil:
		return nil, "uses KMS v1 without the feature gate KMSv1"
	case p.AESCBC != nil:
		return e.describeSecrets("aescbc", p.AESCBC.Keys, 16, 24, 32)
	case p.AESGCM != nil:
		return e.describeSecrets("aesgcm", p.AESGCM.Keys, 16, 24, 32)
	case p.Secretbox != nil:
		return e.describeSecrets("secretbox", p.Secretbox.Keys, 32)
	}
	return nil, "has a provider of no known kind"
}

func (e encryptionReader) describeSecrets(kind string, listed []apiserverv1.Key, lengths ...int) (keys []facts.EncryptionKey, fault string) {
	for _, key := range listed {
		described := facts.EncryptionKey{Name: kind + "/" + text.Show(key.Name)}
		secret, err := base64.StdEncoding.DecodeString(key.Secret)
		if key.Name == "" {
			return nil, "has a key without a name"
		}
		if err != nil || !slices.Contains(lengths, len(secret)) {
			return nil, "gives " + described.Name + " a secret that is not base64 of the right length"
		}
		if e.macKey != nil {
			mac := hmac.New(sha256.New, e.macKey)
			mac.Write(secret)
			described.MAC = hex.EncodeToString(mac.Sum(nil)[:8])
		}
		keys = append(keys, described)
	}
	if keys == nil {
		return nil, "has no key for " + kind
	}
	return keys, ""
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

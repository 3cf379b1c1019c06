package rules_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

var releaseDay = time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)

// fixedSecret is the same in every run, because Ed25519 signs without chance.
func fixedSecret(serial int64, notAfter time.Time, names ...string) *corev1.Secret {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{SerialNumber: big.NewInt(serial), NotAfter: notAfter, DNSNames: []string{"localhost"}}
	secret := &corev1.Secret{Data: map[string][]byte{
		"tls.crt": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: fixture.Must(x509.CreateCertificate(nil, template, template, key.Public(), key))}),
		"tls.key": pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: fixture.Must(x509.MarshalPKCS8PrivateKey(key))}),
	}}
	secret.Name, secret.Annotations = "k3s-serving", map[string]string{}
	for _, name := range names {
		secret.Annotations[fixture.NameKey(name)] = name
	}
	return secret
}

func read(object fixture.Object, override string) *rules.Object {
	switch object := object.(type) {
	case *corev1.Secret:
		object.Annotations["certlatch.io/allow"] = override
		return rules.FromSecret(object)
	case *corev1.ConfigMap:
		object.Annotations["certlatch.io/allow"] = override
		return rules.FromConfigMap(object)
	}
	return nil
}

// Users have stored these tokens, which release 0.1.0 printed. Never change a row.
func TestReleasedOverridesAreStillAccepted(t *testing.T) {
	text := func(config string) fixture.Object { return fixture.KubeadmConfig(config) }
	edit := func(from, to string) fixture.Object { return text(strings.Replace(good, from, to, 1)) }
	valid := releaseDay.Add(365 * fixture.Day)
	withUID, immutable, keyless, broken := fixture.KubeadmConfig(good), fixture.KubeadmConfig(good), fixture.KubeadmConfig(good), fixedSecret(1, valid)
	withUID.UID, immutable.Immutable, keyless.Data, broken.Data = "5f0c", new(true), nil, map[string][]byte{"tls.crt": []byte("junk")}
	const local = "apiVersion: kubeadm.k8s.io/v1beta3\n"

	history := &rule.History{}
	for serial := range int64(5) {
		signing, _ := rules.FromSecret(fixture.WrittenBy("deploy@master01", fixedSecret(serial+1, valid, "localhost"))).Signing()
		history.Record(signing, releaseDay)
	}

	for _, test := range []struct {
		name, token      string
		stored, proposed fixture.Object
	}{
		{"another node's pair", "etcd-cert-node-specific.0f4b5b70", nil, text(bad)},
		{"the founder's for a shared name", "etcd-cert-node-specific.430d048c", text(strings.ReplaceAll(good, "node-master01", "client")), text(good)},
		{"a node's file in an argument", "etcd-cert-node-specific.7aa283dc", nil, text(good + "apiServer: {extraArgs: {etcd-cafile: /pki/master02/ca.pem}}")},
		{"half a pair", "etcd-cert-key-mismatch.cb9e7d0e", nil, edit("node-master01-key", "node-master02-key")},
		{"no key, under a path that looked like one", "etcd-cert-key-mismatch.9a9fb17e", nil, text(local + "etcd: {external: {certFile: /opt/K8sProd01/EtcdPkiV2/client.pem}}")},
		{"a node's address", "node-specific-address.44f566af", nil, text(good + "apiServer: {extraArgs: {advertise-address: 192.0.2.11}}")},
		{"local etcd", "etcd-topology-changed.2b8e5b70", text(good), text(local)},
		{"a field that looked like a key", "config-unreadable.d878315f", nil, text(local + `featureGates: {WaitForAllControlPlaneComponents: "true"}`)},
		{"deletion", "config-removed.9c4cf9d5", withUID, nil},
		{"immutable", "config-removed.11effc5f", nil, immutable},
		{"no text", "config-unreadable.3fee59de", nil, keyless},
		{"empty text", "config-unreadable.d0993f24", nil, text("")},
		{"a list", "config-unreadable.18a7fc34", nil, text("- a")},
		{"bad JSON", "config-unreadable.b954fb71", nil, text("{a")},
		{"bad YAML", "config-unreadable.32d36766", nil, text(good + "\toops")},
		{"bad YAML on no line", "config-unreadable.9b32d978", nil, text(good + "a: *absent")},
		{"a number", "config-unreadable.8796adbf", nil, text(good + "apiServer: {extraArgs: {v: 2}}")},
		{"a boolean", "config-unreadable.75688542", nil, text(good + "apiServer: {extraArgs: {profiling: no}}")},
		{"a string", "config-unreadable.f3b5c32a", nil, text(good + "featureGates: {A: 'true'}")},
		{"a list of arguments", "config-unreadable.7ac2bf68", nil, text(good + "apiServer: {extraArgs: []}")},
		{"a mapping", "config-unreadable.fa7c0465", nil, text(good + "apiServer: {certSANs: {}}")},
		{"a name in quotes", "config-unreadable.fa6b93f9", nil, text(good + "apiServer: {extraArgs: {'a b': 2}}")},
		{"a duration", "config-unreadable.2a0d021c", nil, text(good + "apiServer: {timeoutForControlPlane: soon}")},
		{"a version", "config-unreadable.6e0e3fee", nil, edit("v1.34.3", "v1.34")},
		{"a version that looked like a key", "config-unreadable.ef9872a8", nil, edit("v1.34.3", "aB3dE5fG7hI9jK1lM3nO5pQ7rS9t")},
		{"an endpoint", "config-unreadable.c6d50e8e", nil, edit("api.example.com", "https://api.example.com")},
		{"an API version", "config-unreadable.cd3e9c87", nil, edit("v1beta3", "v1beta2")},
		{"no API version", "config-unreadable.ed42f49d", nil, text("a: b")},
		{"a kind", "config-unreadable.8ed3727b", nil, edit("ClusterConfiguration", "InitConfiguration")},
		{"an unknown key, raised", "config-ignored-field.e1b64361", nil, text(good + "typo: 1")},
		{"replay", "serving-cert-replay.48fd6cdf", fixedSecret(5, valid, "localhost"), fixedSecret(1, valid, "localhost")},
		{"churn", "serving-cert-churn.4e62b69f", fixedSecret(5, valid, "localhost"), fixedSecret(6, valid, "localhost")},
		{"a dropped name", "serving-san-dropped.21dd5430", fixedSecret(5, valid, "localhost"), fixedSecret(5, valid)},
		{"an invalid name", "serving-san-invalid.62357577", fixedSecret(5, valid), fixedSecret(5, valid, "https://lb")},
		{"an invalid name that looked like a key", "serving-san-invalid.fa8d71aa", fixedSecret(5, valid), fixedSecret(5, valid, "https://aB3dE5fG7hI9jK1lM3nO5pQ7rS9t")},
		{"a broken pair", "serving-cert-broken.1f0fdf4b", nil, broken},
		{"an expired certificate", "serving-cert-broken.880fea8a", fixedSecret(5, valid), fixedSecret(7, releaseDay.Add(-time.Hour))},
	} {
		t.Run(test.name, func(t *testing.T) {
			policy := rules.DefaultPolicy()
			policy.Rules = map[string]rule.Level{"config-ignored-field": rule.Deny}
			id, _, _ := strings.Cut(test.token, ".")
			outcome := func(override string) string {
				write := rules.Write{Stored: read(test.stored, override), Proposed: read(test.proposed, override), Writer: rules.Writer{Manager: "deploy@master01"}}
				var ofRule rules.Verdict
				for _, finding := range rules.Judge(policy, write, rules.Cluster{Facts: threeMasters.Facts, History: history}, releaseDay) {
					if finding.Rule == id {
						ofRule = append(ofRule, finding)
					}
				}
				return summarize(ofRule)
			}
			if without, with := outcome(""), outcome(test.token); without != "deny" || with != "warn override" {
				t.Errorf("without the override: %q; with it: %q", without, with)
			}
		})
	}
}

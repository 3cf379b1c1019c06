package node

import (
	"fmt"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/test/fixture"
)

const secret, otherSecret = "MDEyMzQ1Njc4OWFiY2RlZg==", "ZmVkY2JhOTg3NjU0MzIxMA=="

func TestAnEncryptionKeyIsToldApartOnlyUnderTheSigningKey(t *testing.T) {
	ours, theirs := macKey(fixture.NewCA("a").Key), macKey(fixture.NewCA("b").Key)
	describe := func(secret string, macKey []byte) string {
		return fmt.Sprint(encryptionReader{macKey: macKey}.parse(fixture.EncryptionFile(fixture.AESCBC("k", secret))))
	}
	described := describe(secret, ours)
	if described != describe(secret, ours) || described == describe(otherSecret, ours) || described == describe(secret, theirs) {
		t.Errorf("%s does not depend on just the secret and the signing key", described)
	}
	if withoutKey := describe(secret, macKey(nil)); withoutKey != describe(otherSecret, nil) || !strings.Contains(withoutKey, "aescbc/k") {
		t.Errorf("without a signing key there must be the name alone: %s", withoutKey)
	}
}

func TestAnEncryptionFileThatTheAPIServerRefusesIsNamedAndNotQuoted(t *testing.T) {
	const head, unreadable = "apiVersion: apiserver.config.k8s.io/v1\nkind: EncryptionConfiguration\n", "is not an EncryptionConfiguration"
	const plain = "providers: [{identity: {}}]"
	file := func(provider string) string { return string(fixture.EncryptionFile(provider)) }
	current, old := encryptionReader{isStrict: true}, encryptionReader{hasKMSv1: true}
	for _, test := range []struct{ file, fault, beforeOneTwentyNine string }{
		{file(fixture.AESCBC("k", secret)), "", ""},
		{file("{kms: {apiVersion: v2, name: vault, endpoint: 'unix:///a'}}"), "", ""},
		{head + "resources: [{resources: [secrets], providers: [{identity: {}}]}, {resources: ['*.*'], providers: [{identity: {}}]}]", "", ""},
		{"", unreadable, unreadable},
		{"hunter2", unreadable, unreadable},
		{head + "resources: hunter2", unreadable, unreadable},
		{"{kind: EncryptionConfiguration, resources: [{resources: [hunter2]}]}", unreadable, unreadable},
		{head + "Resources: [{resources: [hunter2]}]", unreadable, unreadable},
		{file(fixture.AESCBC("k", "hunter2")), "base64", "base64"},
		{file(fixture.AESCBC("k", "MDEyMzQ1Njc4OTAxMjM0NTY3ODk=")), "length", "length"},
		{file("{secretbox: {keys: [{name: k, secret: " + secret + "}]}}"), "length", "length"},
		{file("{aescbc: {keys: []}}"), "no key", "no key"},
		{file("{kms: {name: vault, endpoint: 'unix:///a'}}"), "KMS v1", ""},
		{file("{identity: {}}") + "hunter2: 1", "does not know", ""},
		{head + "resources: [{resources: ['*.*', secrets], providers: [{identity: {}}]}]", "overlap", "overlap"},
		{head + "resources: [{resources: ['*.*'], " + plain + "}, {resources: [secrets], " + plain + "}]", "behind *.*", "behind *.*"},
		{head + "resources: [{resources: ['*.'], " + plain + "}, {resources: [secrets], " + plain + "}]", "secrets behind *.", "secrets behind *."},
		{head + "resources: [{resources: ['*.'], " + plain + "}, {resources: [deployments.apps], " + plain + "}]", "", ""},
		{head + "resources: [{resources: [Secrets], " + plain + "}]", "capital letters", "capital letters"},
		{head + "resources: [{resources: [secrets]}]", "without providers", "without providers"},
		{file("{identity: {}, aescbc: {keys: [{name: k, secret: " + secret + "}]}}"), "dash", "dash"},
		{file("{aescbc: {keys: [{secret: " + secret + "}]}}"), "without a name", "without a name"},
		{strings.Replace(file("{identity: {}}"), "/v1", "/v1beta1", 1), "apiVersion", "apiVersion"},
	} {
		for reader, want := range map[*encryptionReader]string{&current: test.fault, &old: test.beforeOneTwentyNine} {
			if keys, fault := reader.parse([]byte(test.file)); !strings.Contains(fault, want) || (fault == "") != (want == "") || (keys == nil) == (want == "") || strings.Contains(fault, "hunter2") {
				t.Errorf("%q: got %q, want %q", test.file, fault, want)
			}
		}
	}
}

func TestAGateIsOnInAnySpellingOfTrue(t *testing.T) {
	for gates, want := range map[string]bool{"KMSv1=True": true, "A=false,kube:KMSv1=1": true, "KMSv1=true,KMSv1=false": false, "KMSv2=true": false} {
		if isGateOn(strings.Split(gates, ","), "KMSv1") != want {
			t.Errorf("%s: want %t", gates, want)
		}
	}
}

func TestTheNamesOfResourcesAreCheckedOnlyFromTheReleaseThatDoes(t *testing.T) {
	const file = "apiVersion: apiserver.config.k8s.io/v1\nkind: EncryptionConfiguration\n" +
		"resources: [{resources: [secrets, ingresses.extensions], providers: [{identity: {}}]}]"
	for version, isRefused := range map[string]bool{"v1.25.3": false, "v1.29.4": true} {
		manifest := strings.NewReplacer("v1.34.3", version, "--v=4", "--encryption-provider-config=/etc/kubernetes/pki/e.yaml").Replace(apiServerManifest)
		snapshot, _ := readRoot(t, Options{}, map[string]string{
			node.ManifestDir + "kube-apiserver.yaml": manifest + "  volumes: [{name: k8s-certs, hostPath: {path: /etc/kubernetes/pki}}]", "/etc/kubernetes/pki/e.yaml": file,
		})
		if (snapshot.EncryptionFault != "") != isRefused {
			t.Errorf("%s: got %q", version, snapshot.EncryptionFault)
		}
	}
}

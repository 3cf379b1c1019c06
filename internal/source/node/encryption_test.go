package node

import (
	"fmt"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
)

func TestAnEncryptionKeyIsToldApartOnlyUnderTheSigningKey(t *testing.T) {
	const secret, other = "MDEyMzQ1Njc4OWFiY2RlZg==", "ZmVkY2JhOTg3NjU0MzIxMA=="
	ours, theirs := macKey(fixture.NewCA("a").Key), macKey(fixture.NewCA("b").Key)
	describe := func(secret string, macKey []byte) string {
		file := "resources: [{resources: [secrets], providers: [{aescbc: {keys: [{name: k, secret: " + secret + "}]}}, {identity: {}}]}]"
		return fmt.Sprint(fixture.Must(parseEncryption([]byte(file), macKey)))
	}
	described := describe(secret, ours)
	if described != describe(secret, ours) || described == describe(other, ours) || described == describe(secret, theirs) {
		t.Errorf("%s does not depend on just the secret and the signing key", described)
	}
	if withoutKey := describe(secret, macKey(nil)); withoutKey != describe(other, nil) || !strings.Contains(withoutKey, "aescbc/k") {
		t.Errorf("without a signing key there must be the name alone: %s", withoutKey)
	}
}

func TestAnEncryptionFileThatTheAPIServerRefusesIsNotQuoted(t *testing.T) {
	for _, file := range []string{
		"", "hunter2", "resources: hunter2", "{resources: [{resources: [hunter2]}]}", "Resources: [{resources: [hunter2]}]",
		"resources: [{providers: [{aescbc: {keys: [{secret: hunter2}]}}]}]",
	} {
		if _, err := parseEncryption([]byte(file), nil); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", file, err)
		}
	}
}

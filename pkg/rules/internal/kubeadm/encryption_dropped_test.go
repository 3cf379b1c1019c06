package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestEncryptionDropped(t *testing.T) {
	encrypted := local + "apiServer: {extraArgs: {encryption-provider-config: /seal/a.yaml}}"
	asList := replace(local, "v1beta3", "v1beta4") + "apiServer: {extraArgs: [{name: encryption_provider_config, value: /seal/b.yaml}]}"
	testRule(t, "encryption-dropped", []edit{
		{name: "dropped", stored: encrypted, proposed: local, want: rule.Deny, says: "Keep /seal/a.yaml."},
		{name: "emptied", stored: encrypted, proposed: replace(encrypted, "/seal/a.yaml", "''"), want: rule.Deny},
		{name: "given to another component", stored: encrypted, proposed: replace(encrypted, "apiServer", "scheduler"), want: rule.Deny},
		{name: "another path, spelling and API version", stored: encrypted, proposed: asList},
		{name: "added", stored: local, proposed: encrypted},
	})
}

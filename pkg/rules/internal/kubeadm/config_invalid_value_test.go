package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestConfigInvalidValue(t *testing.T) {
	// The end-to-end tests put many more values to real kubeadm.
	large := "networking: {serviceSubnet: 10.0.0.0/8}"
	const p384 = "encryptionAlgorithm: ECDSA-P384"
	testRule(t, "config-invalid-value", []edit{
		{name: "the defaults", proposed: local},
		{name: "a stray dot", proposed: local + "networking: {podSubnet: 10.60.0.0./16}", want: rule.Deny, says: "10.60.0.0./16 is not a subnet"},
		{name: "a large Service range", proposed: local + large, want: rule.Deny, says: "Use /12"},
		{name: "the same, on a newer version", proposed: replace(local, "v1.34.3", "v1.45.0") + large},
		{name: "the same, on the newest known", proposed: onRelease("1.37.0") + large, want: rule.Deny},
		{name: "an algorithm too early", proposed: onRelease("1.32.3") + p384, want: rule.Deny, says: "comes only with kubeadm 1.34"},
		{name: "the next kubeadm's algorithm", proposed: onRelease("1.33.0") + p384},
		{name: "an algorithm that v1beta3 ignores", proposed: onRelease("1.30.3") + p384},
		{name: "an algorithm beyond the table", proposed: onRelease("1.45.0") + "encryptionAlgorithm: Novel"},
		{name: "a placeholder", proposed: local + "etcd: {local: {peerCertSANs: ['{{ ds.meta_data.hostname }}']}}", want: rule.Warn, says: "is a placeholder"},
		{name: "half a placeholder", proposed: local + "apiServer: {certSANs: ['{{ a']}", want: rule.Deny},
		{name: "a bare endpoint", proposed: local + "etcd: {external: {endpoints: ['192.0.2.1:2379', '[::1]:2379']}}"},
		{name: "a bare address", proposed: local + "etcd: {external: {endpoints: [192.0.2.1]}}", want: rule.Deny},
		{name: "a small range with smaller shares", proposed: local + "networking: {podSubnet: 10.0.0.0/25}\ncontrollerManager: {extraArgs: {node-cidr-mask-size: '26'}}"},
		{name: "local etcd that kubeadm ignores", proposed: founders + "  local: {dataDir: etcd}"},
	})
}

func TestArgumentsThatExcludeEachOther(t *testing.T) {
	api := func(args ...string) string { return withArgs("1.34.3", "apiServer", args...) }
	const signer, keys, signingKey = "service-account-signing-endpoint=/run/signer.sock", "service-account-key-file=", "service-account-signing-key-file="
	testRule(t, "config-invalid-value", []edit{
		{name: "a file and OIDC", proposed: api("authentication-config=/a", "oidc-client-id=a"), want: rule.Deny, says: "together with oidc-client-id"},
		{name: "a file and an emptied OIDC argument", proposed: api("authentication-config=/a", "oidc_groups_claim="), want: rule.Deny},
		{name: "the file alone", proposed: api("authentication-config=/a", "authorization-mode=Node,RBAC")},
		{name: "OIDC and an emptied file", proposed: api("authentication-config=", "oidc-client-id=a")},
		{name: "a file and modes", proposed: api("authorization-config=/a", "authorization-mode=Node,RBAC"), want: rule.Deny},
		{name: "a file and a webhook", proposed: api("authorization-config=/a", "authorization-webhook-version=v1"), want: rule.Deny},
		{name: "authorizers in a file", proposed: api("authorization-config=/a", "oidc-client-id=a")},
		{name: "another component's webhook", proposed: api("authorization-config=/a") + "scheduler: {extraArgs: [{name: authorization-webhook-cache-authorized-ttl, value: 1m}]}"},
		{name: "a signer", proposed: api(signer), want: rule.Deny, says: "service-account-key-file"},
		{name: "a signer and one key", proposed: api(signer, keys), want: rule.Deny, says: "service-account-signing-key-file"},
		{name: "a signer and a key of one's own", proposed: api(signer, keys+"/a", signingKey), want: rule.Deny},
		{name: "a signer and no keys", proposed: api(signer, keys, signingKey)},
	})
}

func TestVolumesThatTheKubeletRefuses(t *testing.T) {
	with := func(volumes string) string { return local + "apiServer: {extraVolumes: [" + volumes + "]}" }
	const a = "{name: a, hostPath: /a, mountPath: /a}"
	testRule(t, "config-invalid-value", []edit{
		{name: "two volumes", proposed: with(a + ", {name: b-2, hostPath: /a, mountPath: /b, pathType: File}")},
		{name: "a capital", proposed: with("{name: configMount, hostPath: /a, mountPath: /a}"), want: rule.Deny, says: "configMount"},
		{name: "a path type in lower case", proposed: with("{name: a, hostPath: /a, mountPath: /a, pathType: file}"), want: rule.Deny, says: "pathType"},
		{name: "one mountPath twice", proposed: with(a + ", {name: b, hostPath: /b, mountPath: /a}"), want: rule.Deny, says: "a and b"},
		{name: "one entry twice, which kubeadm merges", proposed: with(a + ", " + a)},
		{name: "one mountPath in two pods", proposed: with(a) + "\nscheduler: {extraVolumes: [" + a + "]}"},
	})
}

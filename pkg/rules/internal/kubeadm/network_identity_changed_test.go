package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestNetworkIdentityChanged(t *testing.T) {
	with := func(networking string) string { return local + "networking: {" + networking + "}\n" }
	const issuer = "apiServer: {extraArgs: {service-account-issuer: 'https://kubernetes.default.svc.cluster.local'}}"
	listing := func(version, first, second string) string {
		return withArgs(version, "apiServer", "service-account-issuer=https://"+first, "service-account-issuer=https://"+second)
	}
	inspecting := func(env *rule.Env) { env.Inspecting = true }
	pods := with("podSubnet: 10.60.0.0/16")
	testRule(t, "network-identity-changed", []edit{
		{name: "podSubnet goes", stored: pods, proposed: local, want: rule.Warn, says: "networking.podSubnet"},
		{name: "podSubnet becomes an argument", stored: pods, proposed: local + "controllerManager: {extraArgs: {cluster-cidr: 10.60.0.0/16}}"},
		{name: "another podSubnet", stored: pods, proposed: with("podSubnet: 10.61.0.0/16")},
		{name: "back to the default range", stored: with("serviceSubnet: 10.70.0.0/16"), proposed: local, want: rule.Warn, says: "to 10.96.0.0/12"},
		{name: "widened downwards", stored: with("serviceSubnet: 10.71.0.0/16"), proposed: with("serviceSubnet: 10.70.0.0/15"), want: rule.Warn},
		{name: "widened", stored: with("serviceSubnet: 10.70.0.0/16"), proposed: with("serviceSubnet: 10.70.0.1/15")},
		{name: "a second family", stored: local, proposed: with("serviceSubnet: '10.96.0.0/12,fd00::/112'")},
		{name: "a second family in front", stored: local, proposed: with("serviceSubnet: 'fd00::/112,10.96.0.0/12'"), want: rule.Warn},
		{name: "another domain", stored: local, proposed: with("dnsDomain: k8s"), want: rule.Warn, says: "networking.dnsDomain"},
		{name: "another domain, the issuer kept", stored: local, proposed: with("dnsDomain: k8s") + issuer},
		{name: "issuers that kubeadm reorders", proposed: listing("1.35.0", "z", "a"), env: inspecting, want: rule.Warn, says: "https://a will sign"},
		{name: "a new signer, listed second", stored: listing("1.35.0", "z", "z"), proposed: listing("1.35.0", "z", "a"), want: rule.Warn, says: "https://a will sign"},
		{name: "the same signer, now listed second", stored: listing("1.35.0", "a", "a"), proposed: listing("1.35.0", "z", "a")},
		{name: "issuers whose order it keeps", proposed: listing("1.36.0", "z", "a"), env: inspecting},
		{name: "the signer goes, though listed second", stored: listing("1.35.0", "z", "a"), proposed: listing("1.35.0", "z", "z"), want: rule.Warn, says: "the tokens of https://a"},
		{name: "one goes that never signed", stored: listing("1.35.0", "z", "a"), proposed: listing("1.35.0", "a", "a")},
		{name: "the default issuer left out", stored: local + issuer, proposed: local},
	})
}

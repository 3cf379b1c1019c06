package kubeadm

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestNetworkIdentityChanged(t *testing.T) {
	with := func(networking string) string { return local + "networking: {" + networking + "}\n" }
	const issuer = "apiServer: {extraArgs: {service-account-issuer: 'https://kubernetes.default.svc.cluster.local'}}"
	pods := with("podSubnet: 10.60.0.0/16")
	testRule(t, networkIdentityChanged, []edit{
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
		{name: "the default issuer left out", stored: local + issuer, proposed: local},
	})
}

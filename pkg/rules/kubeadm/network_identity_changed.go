package kubeadm

import (
	"fmt"
	"slices"
	"strings"

	netutils "k8s.io/utils/net"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var networkIdentityChanged = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "network-identity-changed",
		Levels:  []rule.Level{rule.Warn},
		Summary: "podSubnet goes, the first Service range moves, or the token issuer is no longer accepted.",
		Doc: `A running cluster has built on these: each node's pod range, the addresses of the kubernetes and DNS Services, and
every pod's token. The issuer follows dnsDomain unless service-account-issuer is given. Widening a range, adding a second
address family, another podSubnet, and a new issuer in front of the old one all pass.`,
	},
	Change: change(func(stored, proposed *kubeadmconfig.Config, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		warn := func(field, value, message string) {
			findings = append(findings, rule.Finding{Level: rule.Warn, Field: field, Value: value, Message: message})
		}
		if was := podRange(stored); was != "" && podRange(proposed) == "" {
			warn("networking.podSubnet", was, text.Show(was)+" is removed, so after the next upgrade new nodes get no pod range. Keep it.")
		}

		was, now := stored.ServiceSubnet, proposed.ServiceSubnet
		if before, after := baseOf(was), baseOf(now); before != "" && after != "" && before != after {
			warn("networking.serviceSubnet", was+"\n"+now, fmt.Sprintf("The first range moves from %s to %s, but the kubernetes and DNS Services keep their addresses, "+
				"so the next upgrade fails at the DNS add-on. Keep its base address.", text.Show(was), text.Show(now)))
		}

		if signing := issuers(stored)[0]; !slices.Contains(issuers(proposed), signing) {
			field := "apiServer.extraArgs.service-account-issuer"
			if stored.DNSDomain != proposed.DNSDomain && signing == stored.DefaultIssuer() {
				field = "networking.dnsDomain"
			}
			warn(field, signing, "After the next upgrade the API servers would refuse the tokens of "+text.Show(signing)+
				", which every running pod holds. Keep it as a second service-account-issuer.")
		}
		return findings
	}),
}

func podRange(config *kubeadmconfig.Config) string {
	if arg, given := config.ControllerManager.Last("cluster-cidr"); given && config.PodSubnet == "" {
		return arg.Value
	}
	return config.PodSubnet
}

// baseOf returns the first range's base address, or "" if that does not parse.
func baseOf(ranges string) string {
	first, _, _ := strings.Cut(ranges, ",")
	_, subnet, err := netutils.ParseCIDRSloppy(first)
	if err != nil {
		return ""
	}
	return subnet.IP.String()
}

// issuers returns those that the API server accepts. It signs with the first.
func issuers(config *kubeadmconfig.Config) []string {
	if given := config.APIServer.Values("service-account-issuer"); len(given) > 0 {
		return given
	}
	return []string{config.DefaultIssuer()}
}

package kubeadm

import (
	"fmt"
	"slices"
	"strings"

	netutils "k8s.io/utils/net"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const (
	issuerFlag  = "service-account-issuer"
	issuerField = "apiServer.extraArgs." + issuerFlag
)

var networkIdentityChanged = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "network-identity-changed",
		Levels:  []rule.Level{rule.Warn},
		Summary: "podSubnet goes, the first Service range moves, or the issuer or key of the pods' tokens is no longer accepted.",
		Doc: `A running cluster has built on each node's pod range, the addresses of the kubernetes and DNS Services, and every
pod's token. Widening a range, adding a second address family, and an edit back to what runs all pass.

The issuer follows dnsDomain unless service-account-issuer is given. The first issuer signs, and all are accepted.
So add a new one as a second entry, which needs v1beta4, and keep the old one until every pod has a new token.
Up to 1.35 kubeadm sorts the entries, so the rule warns if the one that is listed first will not sign.

It also warns if no service-account-key-file is left that holds the key with which the nodes sign.`,
	},
	State: state(func(config *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		// An update answers for the order only if it changes the signer.
		if !env.Creating && !env.Inspecting {
			return nil
		}
		return unexpectedSigner(config)
	}),
	Change: change(func(stored, proposed *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		findings := slices.Concat(
			signingKeyDropped(stored, proposed, env),
			podRangeDropped(stored, proposed, env.Facts),
			serviceRangeMoved(stored, proposed, env.Facts),
			issuerDropped(stored, proposed, env.Facts))
		if issuers(stored)[0] != issuers(proposed)[0] {
			findings = append(findings, unexpectedSigner(proposed)...)
		}
		return findings
	}),
}

func podRangeDropped(stored, proposed *kubeadmconfig.Config, known facts.Facts) []rule.Finding {
	was := podRange(stored)
	hasNone := func(pod facts.Pod) bool { return pod.Flags.Last("cluster-cidr") == "" }
	if was == "" || podRange(proposed) != "" || allRun(kubeadmconfig.ControllerManager, known, hasNone) {
		return nil
	}
	return []rule.Finding{{
		Level: rule.Warn, Field: "networking.podSubnet", Value: was,
		Problem: text.Show(was) + " is removed, so after the next upgrade new nodes get no pod range.",
		Plans:   remedy.FirstOf(remedy.Keep{What: "podSubnet set"}),
	}}
}

func serviceRangeMoved(stored, proposed *kubeadmconfig.Config, known facts.Facts) []rule.Finding {
	was, now := stored.ServiceSubnet, proposed.ServiceSubnet
	if was == now {
		return nil
	}
	before, after := baseOf(was), baseOf(now)
	if before == "" || after == "" || before == after || isServiceRangeInUse(now, known) {
		return nil
	}
	return []rule.Finding{{
		Level: rule.Warn, Field: "networking.serviceSubnet", Value: was + "\n" + now, Consequence: rule.StopsUpgrade,
		Problem: fmt.Sprintf("The first range moves from %s to %s, but the kubernetes and DNS Services keep their addresses, "+
			"so the next upgrade fails at the DNS add-on.", text.Show(was), text.Show(now)),
		Plans: remedy.FirstOf(remedy.Keep{What: "its base address"}),
	}}
}

// isServiceRangeInUse reports whether the first of these ranges is known to start where the cluster's does.
func isServiceRangeInUse(ranges string, known facts.Facts) bool {
	// The Service comes first, because an upgrade can have given the pods a wrong range.
	if address := known.ServiceAddress(); address != "" {
		return facts.FirstServiceAddress(ranges) == address
	}
	return allRun(kubeadmconfig.APIServer, known, func(pod facts.Pod) bool {
		return baseOf(pod.Flags.Last("service-cluster-ip-range")) == baseOf(ranges)
	})
}

func issuerDropped(stored, proposed *kubeadmconfig.Config, known facts.Facts) []rule.Finding {
	signing, accepted := issuers(stored)[0], issuers(proposed)
	staysAccepted := func(pod facts.Pod) bool {
		running := pod.Flags[issuerFlag]
		return len(running) > 0 && slices.Contains(accepted, running[0]) && !slices.Contains(running, signing)
	}
	if slices.Contains(accepted, signing) || allRun(kubeadmconfig.APIServer, known, staysAccepted) {
		return nil
	}
	field := issuerField
	if stored.DNSDomain != proposed.DNSDomain && signing == stored.DefaultIssuer() {
		field = "networking.dnsDomain"
	}
	return []rule.Finding{{
		Level: rule.Warn, Field: field, Value: signing,
		Problem: "After the next upgrade the API servers would refuse the tokens of " + text.Show(signing) +
			", which every running pod holds.",
		Plans: remedy.FirstOf(remedy.Issuers),
	}}
}

// unexpectedSigner warns if the issuer that is listed first is not the one that will sign.
func unexpectedSigner(config *kubeadmconfig.Config) []rule.Finding {
	listed, signing := config.APIServer.Values(issuerFlag), issuers(config)[0]
	if len(listed) == 0 || listed[0] == signing {
		return nil
	}
	return []rule.Finding{{
		Level: rule.Warn, Field: issuerField, Value: listed[0] + "\n" + signing,
		Problem: fmt.Sprintf("%s is listed first, but %s will sign the tokens, because this kubeadm sorts repeated arguments. "+
			"A later one keeps their order, so that upgrade would change the signer.", text.Show(listed[0]), text.Show(signing)),
		Plans: remedy.FirstOf(remedy.IssuerOrder),
	}}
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

// issuers returns those that the API server accepts, in the order of its flags. It signs with the first.
func issuers(config *kubeadmconfig.Config) []string {
	given := config.APIServer.Values(issuerFlag)
	if len(given) == 0 {
		return []string{config.DefaultIssuer()}
	}
	if sortsArguments(config) {
		slices.Sort(given)
	}
	return given
}

func sortsArguments(config *kubeadmconfig.Config) bool {
	minor, known := kubeadmconfig.Minor(config.KubernetesVersion)
	return known && releases.SortsArguments(minor)
}

package agreement

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/certlatch/certlatch/internal/model/flags"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/host"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// OnK3s are the parts of some of kubeadm's rules that k3s and RKE2 show through the API.
func OnK3s() []rule.Rule[*Cluster] {
	return []rule.Rule[*Cluster]{
		{Info: kubeadm.ArgumentRemoved().Info, State: refusedArguments},
		{Info: host.CredentialsRule(), State: expiryWarnings},
		{Info: host.MembersRule(), State: fullDatabase},
	}
}

// passedOn has the flags through which a server hands arguments to a component.
var passedOn = []struct{ flag, component string }{
	{"kube-apiserver-arg", kubeadmconfig.APIServer},
	{"kube-scheduler-arg", kubeadmconfig.Scheduler},
	{"kube-controller-manager-arg", kubeadmconfig.ControllerManager},
	{"kube-controller-arg", kubeadmconfig.ControllerManager},
	{"kubelet-arg", kubeadmconfig.Kubelet},
	{"kube-proxy-arg", kubeadmconfig.KubeProxy},
}

func refusedArguments(_ *Cluster, env rule.Env) (findings []rule.Finding) {
	if env.UpgradeTo == 0 {
		return nil
	}
	for _, server := range env.Facts.Servers() {
		for _, found := range refusedOn(server, env.UpgradeTo) {
			i := slices.IndexFunc(findings, func(f rule.Finding) bool { return f.Field == found.Field && f.Value == found.Value })
			if i < 0 {
				i, findings = len(findings), append(findings, found)
			}
			findings[i].Nodes = append(findings[i].Nodes, server.Name)
		}
	}
	for i, finding := range findings {
		findings[i].Problem += " It is set on " + text.List(finding.Nodes) + "."
		findings[i].Plans = remedy.FirstOf(remedy.NoUpgradeYet)
	}
	return findings
}

func refusedOn(server facts.Server, minor uint) (findings []rule.Finding) {
	upgraded := &kubeadmconfig.Config{Decoded: true, KubernetesVersion: fmt.Sprintf("v1.%d.0", minor)}
	add := func(component, prefix string, given flags.Flags) {
		for _, found := range kubeadm.RefusedArguments(upgraded, component, given) {
			_, flag, _ := strings.Cut(found.Field, " --")
			found.Field = prefix + flag
			findings = append(findings, found)
		}
	}
	for _, passed := range passedOn {
		runsHere := server.ControlPlane || kubeadmconfig.Sections[passed.component] == ""
		if runsHere && (passed.component != kubeadmconfig.KubeProxy || !server.Args.IsOn("disable-kube-proxy")) {
			add(passed.component, "--"+passed.flag+" ", server.Args.Passed(passed.flag))
		}
	}
	if strings.Contains(server.Version, "+rke2") {
		add(kubeadmconfig.RKE2, "--", server.Args)
	}
	return findings
}

func expiryWarnings(_ *Cluster, env rule.Env) (findings []rule.Finding) {
	add := func(reason string, warned []string, problem string, steps ...remedy.Step) {
		names := namesOf(where(env.Facts.Servers(), func(server facts.Server) bool { return slices.Contains(warned, server.Name) }))
		if len(names) > 0 {
			findings = append(findings, warning(reason, names, "This Event on "+text.List(names)+" says that "+problem, steps...))
		}
	}
	running := env.Facts.Running()
	add("CertificateExpirationWarning", running.Expiring, "certificates there will expire soon. The components that use them then fail.")
	add("CACertificateExpirationWarning", running.ExpiringCAs, "a CA will expire within a year. No server renews its CAs by itself.", remedy.KeepAllCAs)
	return findings
}

// fullDatabase leaves time to act before the alarm NOSPACE, which an upgrade's own writes can set off.
func fullDatabase(_ *Cluster, env rule.Env) []rule.Finding {
	const defaultQuota, nearlyFull, mebibyte = 2 << 30, 0.8, 1 << 20
	size, smallest := env.Facts.Running().StorageBytes, math.Inf(1)
	for _, server := range where(env.Facts.Servers(), func(server facts.Server) bool { return server.HasEtcdRole && server.HasArgs }) {
		quota, err := strconv.ParseFloat(server.Args.Passed("etcd-arg").Last("quota-backend-bytes"), 64)
		if err != nil || quota == 0 {
			quota = defaultQuota
		}
		// A negative quota is none.
		if quota > 0 {
			smallest = min(smallest, quota)
		}
	}
	if size < nearlyFull*smallest {
		return nil
	}
	problem := fmt.Sprintf("It takes %.0f MiB of its quota of %.0f MiB. At the quota, etcd takes no more writes.", size/mebibyte, smallest/mebibyte)
	return []rule.Finding{warning("etcd database", nil, problem)}
}

package agreement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/host"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// OnK3s are the parts of two of kubeadm's rules that the Nodes of k3s and RKE2 allow.
func OnK3s() []rule.Rule[*Cluster] {
	return []rule.Rule[*Cluster]{
		{Info: kubeadm.ArgumentRemoved().Info, State: refusedArguments},
		{Info: host.CredentialsRule(), State: expiryWarnings},
	}
}

var passedBy = [][2]string{
	{"kube-apiserver-arg", kubeadmconfig.APIServer}, {"kube-scheduler-arg", kubeadmconfig.Scheduler},
	{"kube-controller-manager-arg", kubeadmconfig.ControllerManager}, {"kube-controller-arg", kubeadmconfig.ControllerManager},
}

func refusedArguments(_ *Cluster, env rule.Env) (findings []rule.Finding) {
	if env.UpgradeTo == 0 {
		return nil
	}
	target := &kubeadmconfig.Config{Decoded: true, KubernetesVersion: fmt.Sprintf("v1.%d.0", env.UpgradeTo)}
	for _, server := range env.Facts.ControlPlane() {
		for _, passed := range passedBy {
			for _, found := range kubeadm.RefusedArguments(target, passed[1], server.Args.Passed(passed[0])) {
				_, flag, _ := strings.Cut(found.Field, " --")
				found.Field, found.Plans = "--"+passed[0]+" "+flag, nil
				i := slices.IndexFunc(findings, func(f rule.Finding) bool { return f.Field == found.Field && f.Value == found.Value })
				if i < 0 {
					i, findings = len(findings), append(findings, found)
				}
				findings[i].Nodes = append(findings[i].Nodes, server.Name)
			}
		}
	}
	for i, finding := range findings {
		findings[i].Problem += " It is set on " + text.List(finding.Nodes) + "."
	}
	return findings
}

func expiryWarnings(_ *Cluster, env rule.Env) []rule.Finding {
	names := namesOf(where(env.Facts.Servers(), func(server facts.Server) bool { return server.HasExpiryWarning }))
	if len(names) == 0 {
		return nil
	}
	return []rule.Finding{warning("CertificateExpirationWarning", names, "The server's own Event says that certificates are running out on "+text.List(names)+".")}
}

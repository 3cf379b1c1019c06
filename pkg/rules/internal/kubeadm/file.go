package kubeadm

import (
	"fmt"
	"strings"

	"github.com/certlatch/certlatch/internal/model/flags"
	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// File is a configuration in a file, with what the ConfigMap would not hold of it.
type File struct {
	Config *kubeadmconfig.Config
	// IsForKubeadm is true if kubeadm gets the file as it is, with --config.
	IsForKubeadm bool
	// Options are those of a k3s or RKE2 node.
	Options flags.Flags
}

// OnFiles returns the parts of this package's rules that apply only to a file.
func OnFiles() []rule.Rule[*File] {
	return []rule.Rule[*File]{
		{Info: configUnreadable.Info, State: (*File).unreadableAPIVersion},
		{Info: configInvalidValue.Info, State: (*File).invalidTLSSANs},
		{Info: argumentRemoved.Info, State: (*File).refusedOptions},
	}
}

// unreadableAPIVersion finds what a stored configuration is spared, because each upgrade stores that again.
func (f *File) unreadableAPIVersion(env rule.Env) []rule.Finding {
	minor, version := f.Config.Minor(), f.Config.APIVersion
	span, isKnown := releases.APIVersion(version)
	if !f.IsForKubeadm || !isKnown || minor == 0 || !span.Has(minor) {
		return nil
	}
	finding := rule.Finding{Field: "apiVersion", Value: kubeadmconfig.Group + "/" + version}
	switch {
	// If the next release is the first that cannot read it, the stored configuration has the same finding.
	case span.EndedBy(env.UpgradeTo) && span.Until > minor+1:
		finding.Level = rule.Deny
		finding.Problem = fmt.Sprintf("kubeadm 1.%d cannot read %s, so it would refuse this file.", env.UpgradeTo, version)
		finding.Plans = remedy.FirstOf(remedy.Respell{Advice: kubeadmconfig.MigrateAdvice(span)})
	case version == "v1beta4" && max(minor, env.UpgradeTo) < releases.V1beta4InFiles:
		finding.Level = rule.Warn
		finding.Problem = fmt.Sprintf("kubeadm 1.%d would refuse this file, because %s needs kubeadm 1.%d or newer.",
			minor, version, releases.V1beta4InFiles)
		finding.Plans = remedy.FirstOf(remedy.OlderAPIVersion)
	default:
		return nil
	}
	return []rule.Finding{finding}
}

// invalidTLSSANs only warns, because the server starts.
func (f *File) invalidTLSSANs(rule.Env) []rule.Finding {
	var findings []rule.Finding
	for _, name := range f.Options.List("tls-san") {
		host := hostname.Of(name)
		if host == name {
			continue
		}
		findings = append(findings, rule.Finding{
			Level: rule.Warn, Field: "tls-san", Value: name,
			Problem: fmt.Sprintf("%s is not a host name or an address, so this entry does not add %s to the certificate.",
				text.Show(name), text.Show(host)),
			Plans: remedy.FirstOf(remedy.BareHost),
		})
	}
	return findings
}

// refusedOptions leaves the control plane's arguments out, because those are in the configuration.
func (f *File) refusedOptions(env rule.Env) []rule.Finding {
	target := f.Config.UpgradedTo(env.UpgradeTo)
	var findings []rule.Finding
	for _, program := range []struct {
		name, option string
		flags        flags.Flags
	}{
		{kubeadmconfig.Kubelet, "kubelet-arg", f.Options.Passed("kubelet-arg")},
		{kubeadmconfig.KubeProxy, "kube-proxy-arg", f.Options.Passed("kube-proxy-arg")},
		{kubeadmconfig.RKE2, "profile", flags.Flags{"profile": f.Options["profile"]}},
	} {
		for _, finding := range RefusedArguments(target, program.name, program.flags) {
			finding.Field = program.option
			switch {
			case len(finding.Plans) > 0:
			case strings.HasSuffix(program.option, "-arg"):
				finding.Plans = remedy.FirstOf(remedy.RemoveFromFile)
			default:
				finding.Plans = remedy.FirstOf(remedy.CISProfile)
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

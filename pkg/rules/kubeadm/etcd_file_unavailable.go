package kubeadm

import (
	"fmt"
	"path"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdFileUnavailable = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "etcd-file-unavailable",
		Levels:  []rule.Level{rule.Deny},
		Summary: "A control-plane node reports that it lacks an etcd file with a shared name, or that it has expired.",
		Doc: `A name such as client.pem promises nothing: someone has to put it on every node, and renew it there. The rule
needs node reports, and is silent on a directory that they do not cover. After copying the file, publish that
node's report again, or wait a minute for the node agent.`,
	},
	State: state(func(config *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		return reportedFaults(config, env, func(o owner) bool { return o.name == "" })
	}),
}

// reportedFaults denies each etcd path that a report speaks against, if its owner is one that the rule covers.
func reportedFaults(config *kubeadmconfig.Config, env rule.Env, covers func(owner) bool) []rule.Finding {
	fault := func(field, file, consequence string) (rule.Finding, bool) {
		reports := reportsOn(file, env)
		if len(reports.lacking()) == 0 {
			return rule.Finding{}, false
		}
		o, subject := ownerOf(file, env.Facts), text.Show(file)
		if o.name != "" {
			subject += " is " + text.Show(o.name) + "'s own file. It"
		}
		message := fmt.Sprintf("%s %s, so %s.", subject, reports.describeLack(), consequence)
		return rule.Finding{Level: rule.Deny, Field: field, Value: path.Clean(file), Message: message}, covers(o)
	}

	var findings []rule.Finding
	if config.External != nil {
		client := config.KubeadmClient()
		for _, file := range client.Files() {
			finding, found := fault(file.Field, file.Value, "kubeadm upgrade would fail there")
			if !found {
				continue
			}
			if file == client.Key && reportsOn(file.Value, env).sameLack(reportsOn(client.Cert.Value, env)) {
				finding.KeyOf = client.Cert.Field
			}
			findings = append(findings, advise(finding, client, env))
		}
	}
	for _, arg := range config.FileArgs() {
		file := config.HostPathOf(arg)
		if finding, found := fault(arg.Field, file, "the pod with this argument would fail there after the next upgrade"); found {
			finding.Message += " " + adviseOnOneFile(file, env)
			findings = append(findings, finding)
		}
	}
	return findings
}

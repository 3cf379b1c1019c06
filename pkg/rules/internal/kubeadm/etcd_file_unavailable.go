package kubeadm

import (
	"path"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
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
		Needs: []facts.Evidence{facts.Nodes}, LacksFile: true,
	},
	State: state(func(config *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		return reportedFaults(config, env, func(o owner) bool { return o.name == "" })
	}),
}

// reportedFaults denies each etcd path that a report speaks against, if its owner is one that the rule covers.
func reportedFaults(config *kubeadmconfig.Config, env rule.Env, covers func(owner) bool) []rule.Finding {
	var findings []rule.Finding
	if config.External != nil {
		client := config.KubeadmClient()
		for _, file := range client.Files() {
			reports := reportsOn(file.Value, env)
			if len(reports.lacking()) == 0 || !covers(ownerOf(file.Value, env.Facts)) {
				continue
			}
			finding := lackingFile(file.Field, file.Value, "kubeadm upgrade would fail there", env)
			finding.Plans = adviseOnFile(file.Field, config, env)
			findings = append(findings, finding)
		}
		if reportsOn(client.Key.Value, env).sameLack(reportsOn(client.Cert.Value, env)) {
			rule.TiePair(findings, client)
		}
	}
	for _, arg := range config.FileArgs() {
		file := config.HostPathOf(arg.Setting())
		reports := reportsOn(file, env)
		if len(reports.lacking()) == 0 || !covers(ownerOf(file, env.Facts)) {
			continue
		}
		finding := lackingFile(arg.Field, file, "the pod with this argument would fail there after the next upgrade", env)
		finding.Plans = remedy.FirstOf(remedy.EtcdPaths)
		findings = append(findings, finding)
	}
	return findings
}

func lackingFile(field, file, consequence string, env rule.Env) rule.Finding {
	subject, reports := text.Show(file), reportsOn(file, env)
	if o := ownerOf(file, env.Facts); o.name != "" {
		subject += " is " + text.Show(o.name) + "'s own file. It"
	}
	return rule.Finding{
		Level: rule.Deny, Field: field, Value: path.Clean(file),
		Problem: subject + " " + reports.describeLack() + ", so " + consequence + "." + env.Facts.NoteOnDownNodes(reports.lacking()...),
	}
}

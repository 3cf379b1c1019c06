package kubeadm

import (
	"path"
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdFileUnavailable = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "etcd-file-unavailable",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "An etcd file with a shared name is missing or expired on a node, or an edit names one that nothing shows to exist.",
		Doc: `A name such as client.pem is no evidence: someone has to put that file on every node. A report against it is a
denial. An edit warns unless the path is in kubeadm.sharedFiles, is in every report, or is what every API server
runs with. To confirm it and refresh the report, run this on each control-plane node:

    sudo certlatch preflight --publish

Do not make a new etcd CA: etcd would refuse its certificates.`,
		Needs: []facts.Evidence{facts.Nodes}, LacksFile: true,
	},
	State: state(func(config *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		return reportedFaults(config, env, func(o owner) bool { return o.name == "" })
	}),
	Change: change(unprovenPaths),
}

// unprovenPaths warns of each new path that nothing shows to be on every node.
func unprovenPaths(stored, proposed *kubeadmconfig.Config, env rule.Env) []rule.Finding {
	if !knowsPods(env.Facts) {
		return nil
	}
	var findings []rule.Finding
	check := func(field, file string) {
		if !passesByNameAlone(file, env) || len(reportsOn(file, env).lacking()) > 0 {
			return
		}
		findings = append(findings, rule.Finding{
			Level: rule.Warn, Field: field, Value: path.Clean(file),
			Problem: "Nothing shows that every control-plane node has " + text.Show(file) +
				": the API servers do not all run with it. If it is mistyped or missing, the next kubeadm upgrade fails.",
			Plans: remedy.FirstOf(remedy.Publish{}),
		})
	}
	if proposed.External != nil {
		client, before := proposed.KubeadmClient(), stored.KubeadmClient().Files()
		for i, file := range client.Files() {
			if file.Value != "" && !samePath(file.Value, before[i].Value) {
				check(file.Field, file.Value)
			}
		}
		rule.TiePair(findings, client)
	}
	before := stored.FileArgs()
	for _, arg := range proposed.FileArgs() {
		runsWithIt := func(pod facts.Pod) bool { return samePath(pod.Flags.Last(arg.Name), arg.Value) }
		if arg.Value != "" && !slices.Contains(before, arg) && !allRun(componentOf(arg), env.Facts, runsWithIt) {
			check(arg.Field, proposed.HostPathOf(arg.Setting()))
		}
	}
	return findings
}

// reportedFaults denies each etcd path that a node reports as missing or expired, if covers accepts its owner.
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
		Level: rule.Deny, Field: field, Value: path.Clean(file), Consequence: rule.StopsUpgrade,
		Problem: subject + " " + reports.describeLack() + ", so " + consequence + "." +
			env.Facts.NoteOnDownNodes(reports.lacking()...),
	}
}

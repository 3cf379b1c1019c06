package kubeadm

import (
	"fmt"
	"path"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdDataDirChanged = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "etcd-data-dir-changed",
		Levels:  []rule.Level{rule.Warn},
		Summary: "Local etcd's data directory changes.",
		Doc: `kubeadm moves no data. The next upgrade backs up the new directory, and starts etcd on it. After a restore into
another directory this edit is the right one, so the rule never denies.`,
	},
	Change: change(func(stored, proposed *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		was, now := dataDir(stored), dataDir(proposed)
		if stored.External != nil || proposed.External != nil || samePath(was.Value, now.Value) {
			return nil
		}
		usesIt := func(pod facts.Pod) bool { return samePath(pod.Flags.Last("data-dir"), now.Value) }
		if allRun(kubeadmconfig.Etcd, env.Facts, usesIt) {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Warn, Field: now.Field, Value: path.Clean(now.Value),
			Problem: fmt.Sprintf("It changes from %s to %s, where the next upgrade will start etcd.",
				text.Show(was.Value), text.Show(now.Value)),
			Plans: remedy.FirstOf(remedy.CheckTheData),
		}}
	}),
}

func dataDir(config *kubeadmconfig.Config) kubeadmconfig.Arg {
	if arg, given := config.LocalEtcd.Last("data-dir"); given {
		return arg
	}
	return kubeadmconfig.Arg{Field: "etcd.local.dataDir", Value: config.LocalEtcdDataDir}
}

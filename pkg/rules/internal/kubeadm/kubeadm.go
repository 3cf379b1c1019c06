// Package kubeadm holds the rules for the ConfigMap kube-system/kubeadm-config.
package kubeadm

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Rules returns the rules, in the order in which their findings are reported.
func Rules() []rule.Rule[*ConfigMap] {
	return []rule.Rule[*ConfigMap]{
		etcdCertNodeSpecific,
		etcdFileUnavailable,
		etcdCertKeyMismatch,
		nodeSpecificAddress,
		configUnreadable,
		configInvalidValue,
		configIgnoredField,
		configRemoved,
		quietOnRepairs(encryptionDropped),
		quietOnRepairs(etcdEndpointsLost),
		etcdTopologyChanged,
		quietOnRepairs(etcdTrustChanged),
		quietOnRepairs(etcdDataDirChanged),
		quietOnRepairs(apiEndpointChanged),
		quietOnRepairs(networkIdentityChanged),
		fileNotMounted,
		argumentRemoved,
		argumentUnknown,
		featureGateMisplaced,
		versionSkew,
	}
}

// ConfigMap is what the rules read of kubeadm-config.
type ConfigMap struct {
	config    *kubeadmconfig.Config
	uid       string
	immutable bool
}

// Summarize reads a ConfigMap. A fault in it becomes a finding later, not an error here.
func Summarize(object *corev1.ConfigMap) *ConfigMap {
	summary := &ConfigMap{uid: string(object.UID), immutable: object.Immutable != nil && *object.Immutable}
	document, present := object.Data[kubeadmconfig.Key]
	if !present {
		summary.config = &kubeadmconfig.Config{Fatal: []kubeadmconfig.Problem{{
			Field: kubeadmconfig.Key, Value: "missing",
			Detail: "The ConfigMap has no such key under data.", Advice: "Put the configuration back under that key.",
		}}}
		return summary
	}
	summary.config = kubeadmconfig.Read(document)
	return summary
}

// Holding returns a ConfigMap around a configuration that is not stored, and nil for none.
func Holding(config *kubeadmconfig.Config) *ConfigMap {
	if config == nil {
		return nil
	}
	return &ConfigMap{config: config}
}

// SameText reports whether both hold the same ClusterConfiguration.
func (c *ConfigMap) SameText(other *ConfigMap) bool { return c.config.TextSum == other.config.TextSum }

// Equal reports whether the two differ in nothing that a rule reads.
func (c *ConfigMap) Equal(other *ConfigMap) bool {
	return c.SameText(other) && c.immutable == other.immutable
}

// Config returns the configuration, which the caller must not change.
func (c *ConfigMap) Config() *kubeadmconfig.Config { return c.config }

// state adapts a check that needs a decoded configuration. config-unreadable covers the others.
func state(check func(*kubeadmconfig.Config, rule.Env) []rule.Finding) func(*ConfigMap, rule.Env) []rule.Finding {
	return func(object *ConfigMap, env rule.Env) []rule.Finding {
		if !object.config.Decoded {
			return nil
		}
		return check(object.config, env)
	}
}

// change adapts a check that needs two decoded configurations.
func change(
	check func(stored, proposed *kubeadmconfig.Config, env rule.Env) []rule.Finding,
) func(_, _ *ConfigMap, _ rule.Env) []rule.Finding {
	return func(stored, proposed *ConfigMap, env rule.Env) []rule.Finding {
		if !stored.config.Decoded || !proposed.config.Decoded {
			return nil
		}
		return check(stored.config, proposed.config, env)
	}
}

// otherNodes returns the names of all control-plane nodes except one.
func otherNodes(known facts.Facts, except string) []string {
	var names []string
	for _, node := range known.ControlPlane() {
		if node.Name != except {
			names = append(names, node.Name)
		}
	}
	return names
}

// fields is the RestsOn of a rule whose findings all depend on the same other fields.
func fields(names ...string) func(string, *kubeadmconfig.Config) []kubeadmconfig.Setting {
	return func(string, *kubeadmconfig.Config) (settings []kubeadmconfig.Setting) {
		for _, name := range names {
			settings = append(settings, kubeadmconfig.Setting{Field: name})
		}
		return settings
	}
}

// componentOf returns the component that an argument is for.
func componentOf(arg kubeadmconfig.Arg) string {
	for component, section := range kubeadmconfig.Sections {
		if strings.HasPrefix(arg.Field, section+".") {
			return component
		}
	}
	return kubeadmconfig.APIServer
}

package files

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

// installer has the keys under which a tool keeps settings, and how each entry of a key goes into a configuration.
type installer map[string]func(config map[string]any, entry located)

const apiServer, controllerManager, scheduler = "apiServer", "controllerManager", "scheduler"

// kubespray and kind give their gates to every component. One finding is enough, so the API server stands for all.
var (
	kubespray = installer{
		"kube_feature_gates":                       argument(apiServer, "feature-gates"),
		"kube_apiserver_feature_gates":             argument(apiServer, "feature-gates"),
		"kube_controller_feature_gates":            argument(controllerManager, "feature-gates"),
		"kube_scheduler_feature_gates":             argument(scheduler, "feature-gates"),
		"kube_apiserver_enable_admission_plugins":  argument(apiServer, "enable-admission-plugins"),
		"kube_apiserver_disable_admission_plugins": argument(apiServer, "disable-admission-plugins"),
		"kube_api_runtime_config":                  argument(apiServer, "runtime-config"),
		"kube_kubeadm_apiserver_extra_args":        arguments(apiServer),
		"kube_kubeadm_controller_extra_args":       arguments(controllerManager),
		"kube_kubeadm_scheduler_extra_args":        arguments(scheduler),
		"supplementary_addresses_in_ssl_keys":      certSAN,
		"kube_service_addresses":                   serviceSubnet,
		"kube_pods_subnet":                         podSubnet,
		"kube_etcd_cacert_file":                    etcdFile("caFile"),
		"kube_etcd_cert_file":                      etcdFile("certFile"),
		"kube_etcd_key_file":                       etcdFile("keyFile"),
	}
	kind = installer{
		"featureGates":  argument(apiServer, "feature-gates"),
		"runtimeConfig": argument(apiServer, "runtime-config"),
	}
)

// addSettings takes what a mapping has of the installers' keys, and returns the keys that it has read.
func (s *search) addSettings(o object) []string {
	tool := kubespray
	if o.isKindCluster() {
		tool = kind
	}
	config := map[string]any{}
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(o.Object)) {
		set := tool[key]
		if set == nil {
			continue
		}
		keys = append(keys, key)
		takesMapping := o.isKindCluster() || strings.HasSuffix(key, "_extra_args")
		for _, entry := range s.entriesAt(o, key, takesMapping) {
			set(config, entry)
		}
	}
	// A host's own variables may well name its own files.
	if s.isOfOneHost || slices.Contains(o.path[:max(len(o.path)-1, 0)], "hosts") {
		delete(config, "etcd")
	}
	if len(keys) > 0 {
		s.addInstallers(s.fromInstaller(config, o))
	}
	return append(keys, s.addK3s(o)...)
}

// fromInstaller takes the configuration that was made from the keys of a mapping.
func (s *search) fromInstaller(config map[string]any, from object) Guarded {
	from.Object = config
	guarded := fromFields(from, settings, nil)
	guarded.isOfInstaller = true
	return guarded
}

// addInstallers leaves out settings under an Ansible when, because they may be meant for another release.
func (s *search) addInstallers(guarded Guarded) {
	if s.isUnderWhen {
		s.skip(underWhen)
		return
	}
	s.add(guarded)
}

// entriesAt returns a key's single value, the items of its list, or each name=value of its mapping.
// If it cannot read one of them, it names the file as not checked.
func (s *search) entriesAt(o object, key string, takesMapping bool) (entries []located) {
	add := func(value any, prefix string, at location) {
		switch value.(type) {
		case nil:
		case map[string]any, []any:
			s.skip(otherForm)
		default:
			entries = append(entries, located{prefix + fmt.Sprint(value), at})
		}
	}

	value := o.Object[key]
	_, isList := value.([]any)
	_, isMapping := value.(map[string]any)
	hasEntries := isList || isMapping && takesMapping
	if value != "" && !hasEntries {
		add(value, "", o.at(key).calledBy(key))
		return entries
	}
	for child := range (kubeadmconfig.Place{Field: key, Value: value}).Children() {
		if child.IsItem {
			add(child.Value, "", o.at(key, child.Key).calledBy(key))
		} else {
			add(child.Value, child.Key+"=", o.at(key, child.Key).calledBy(child.Field))
		}
	}
	if isMapping {
		slices.SortFunc(entries, func(a, b located) int { return cmp.Compare(a.value, b.value) })
	}
	return entries
}

// argument repeats the argument for each entry, so that a placeholder in one hides no other.
func argument(component, name string) func(map[string]any, located) {
	return func(config map[string]any, entry located) {
		appendTo(section(config, component), "extraArgs", map[string]any{"name": name, "value": entry})
	}
}

func arguments(component string) func(map[string]any, located) {
	return func(config map[string]any, entry located) {
		name, value, _ := strings.Cut(strings.TrimLeft(entry.value, "-"), "=")
		argument(component, name)(config, located{value, entry.at})
	}
}

func certSAN(config map[string]any, entry located) {
	appendTo(section(config, apiServer), "certSANs", entry)
}

func serviceSubnet(config map[string]any, entry located) {
	section(config, "networking")["serviceSubnet"] = entry
}

func podSubnet(config map[string]any, entry located) {
	section(config, "networking")["podSubnet"] = entry
	// Other variables decide how it is split among the nodes, if at all.
	argument(controllerManager, "allocate-node-cidrs")(config, located{"false", entry.at})
}

// etcdCertDir is where kubespray keeps the files that its variables name.
const etcdCertDir = "/etc/ssl/etcd/ssl/"

// kubesprayTerms turns what etcdFile has added back into what the inventory says.
var kubesprayTerms = strings.NewReplacer(
	etcdCertDir, "", "caFile", "kube_etcd_cacert_file", "certFile", "kube_etcd_cert_file", "keyFile", "kube_etcd_key_file",
)

// InFilesTerms rewrites a finding's sentences, so that they quote no path or key that is only in the derived configuration.
func (g Guarded) InFilesTerms(sentences string) string {
	if !g.isOfInstaller || mappingAt(g.fields.Object, "etcd") == nil {
		return sentences
	}
	return kubesprayTerms.Replace(sentences)
}

func etcdFile(key string) func(map[string]any, located) {
	return func(config map[string]any, entry located) {
		section(section(config, "etcd"), "external")[key] = located{path.Join(etcdCertDir, entry.value), entry.at}
	}
}

func section(fields map[string]any, key string) map[string]any {
	if fields[key] == nil {
		fields[key] = map[string]any{}
	}
	return mappingAt(fields, key)
}

func appendTo(fields map[string]any, key string, item any) {
	list, _ := fields[key].([]any)
	fields[key] = append(list, item)
}

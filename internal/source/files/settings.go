package files

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/placeholder"
)

// tool has the keys under which an installer keeps settings, and what it makes of each entry of one.
type tool map[string]func(config map[string]any, entry located)

const apiServer, controllerManager, scheduler = "apiServer", "controllerManager", "scheduler"

// kubespray and kind give their gates to every component. One finding is enough, so the API server stands for all.
var (
	kubespray = tool{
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
	kind = tool{
		"featureGates":  argument(apiServer, "feature-gates"),
		"runtimeConfig": argument(apiServer, "runtime-config"),
	}
	// k3s has RKE2's keys too, and those of the usual Ansible roles for both.
	k3s = tool{
		"kube-apiserver-arg":               arguments(apiServer),
		"kube-controller-manager-arg":      arguments(controllerManager),
		"kube-scheduler-arg":               arguments(scheduler),
		"tls-san":                          noArguments,
		"extra_server_args":                commandLine,
		"rke2_kube_apiserver_args":         arguments(apiServer),
		"rke2_kube_controller_manager_arg": arguments(controllerManager),
		"rke2_kube_scheduler_arg":          arguments(scheduler),
	}
)

// addSettings takes what a mapping has of the installers' keys.
func (s *search) addSettings(o object) {
	if config := kubespray.lift(o); config != nil {
		// A host's own variables may well name its own files.
		if s.isOfOneHost || slices.Contains(o.path[:max(len(o.path)-1, 0)], "hosts") {
			delete(config, "etcd")
		}
		s.addLifted(config, o)
	}
	if config := kind.lift(o); config != nil && o.isKindCluster() {
		s.addLifted(config, o)
	}
	if config := k3s.lift(o); config != nil {
		s.addLifted(config, o)
		s.guarded[len(s.guarded)-1].IsOfK3s = true
	}
}

var componentOption = regexp.MustCompile(`--kube-(apiserver|controller-manager|scheduler)-arg[= ]+["']?([^\s"']+)`)

// commandLine takes the options of a k3s server.
func commandLine(config map[string]any, entry located) {
	noArguments(config, entry)
	components := map[string]string{"apiserver": apiServer, "controller-manager": controllerManager, "scheduler": scheduler}
	literal := placeholder.WithoutDirectives([]byte(entry.value), func([]byte) bool { return false })
	for _, option := range componentOption.FindAllStringSubmatch(string(literal), -1) {
		arguments(components[option[1]])(config, located{option[2], entry.at})
	}
}

// noArguments is for a key that only shows whose file it is. A server that leaves its components alone is healthy.
func noArguments(config map[string]any, _ located) { section(config, apiServer) }

func (s *search) addLifted(config map[string]any, from object) {
	from.Object = config
	s.addFields(from, settings)
}

func (o object) isKindCluster() bool { return strings.HasPrefix(o.GetAPIVersion(), "kind.x-k8s.io/") }

// lift returns the part of a configuration that a mapping sets, or nil if that is none.
func (t tool) lift(o object) map[string]any {
	config := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(o.Object)) {
		// With a plus, one of k3s's files adds to another.
		if set := t[strings.TrimSuffix(key, "+")]; set != nil {
			for _, entry := range entriesIn(o.Object[key], o.at(key)) {
				set(config, entry)
			}
		}
	}
	if len(config) == 0 {
		return nil
	}
	return config
}

// entriesIn returns a text itself, the items of a list, or each name=value of a mapping.
func entriesIn(value any, at location) (entries []located) {
	if text, _ := value.(string); text != "" {
		return []located{{text, at}}
	}
	for child := range (kubeadmconfig.Place{Value: value}).Children() {
		switch child.Value.(type) {
		case nil, map[string]any, []any:
		default:
			text := fmt.Sprint(child.Value)
			if !child.IsItem {
				text = child.Key + "=" + text
			}
			entries = append(entries, located{text, at.at(child.Key)})
		}
	}
	if _, isMapping := value.(map[string]any); isMapping {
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

func etcdFile(key string) func(map[string]any, located) {
	return func(config map[string]any, entry located) {
		section(section(config, "etcd"), "external")[key] = located{path.Join("/etc/ssl/etcd/ssl", entry.value), entry.at}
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

package files

import (
	"maps"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/flags"
	"github.com/certlatch/certlatch/internal/model/placeholder"
)

// The options of a k3s or RKE2 server that certlatch judges. Each is a key in config.yaml, and a flag of the server.
var (
	// controlPlaneOptions become the extraArgs of that section, so that the rules on kubeadm's arguments judge them.
	controlPlaneOptions = map[string]string{
		"kube-apiserver-arg": apiServer, "kube-scheduler-arg": scheduler,
		"kube-controller-manager-arg": controllerManager, "kube-controller-arg": controllerManager,
	}
	// agentOptions are those that an agent has too.
	agentOptions = []string{"kubelet-arg", "kube-proxy-arg", "profile"}
	// sharedOptions must be the same on all servers. Other programs have keys of these names too.
	sharedOptions = []string{
		"cluster-cidr", "service-cidr", "cluster-dns", "cluster-domain", "egress-selector-mode", "embedded-registry",
		"disable-cloud-controller", "disable-helm-controller", "disable-network-policy", "supervisor-metrics",
		"flannel-backend", "flannel-external-ip", "flannel-ipv6-masq", "secrets-encryption", "secrets-encryption-provider",
	}
)

const commandLine = "a command line"

// k3sKeys are the keys that only k3s, RKE2 and their usual Ansible roles have, each with the option that it sets.
var k3sKeys = map[string]string{
	"kube-apiserver-arg":               "kube-apiserver-arg",
	"kube-controller-arg":              "kube-controller-arg",
	"kube-controller-manager-arg":      "kube-controller-manager-arg",
	"kube-scheduler-arg":               "kube-scheduler-arg",
	"kubelet-arg":                      "kubelet-arg",
	"kube-proxy-arg":                   "kube-proxy-arg",
	"tls-san":                          "tls-san",
	"rke2_kube_apiserver_args":         "kube-apiserver-arg",
	"rke2_kube_controller_manager_arg": "kube-controller-manager-arg",
	"rke2_kube_scheduler_arg":          "kube-scheduler-arg",
	"rke2_kubelet_arg":                 "kubelet-arg",
	"rke2_kube_proxy_arg":              "kube-proxy-arg",
	"rke2_cis_profile":                 "profile",
	"extra_server_args":                commandLine,
	"extra_agent_args":                 commandLine,
}

// option is one value of one of a server's options.
type option struct {
	name string
	located
}

// optionOf returns the option that a key sets, or "". With a plus, one of k3s's files adds to another's list.
func optionOf(key string) string {
	key = strings.TrimSuffix(key, "+")
	if key == "profile" || slices.Contains(sharedOptions, key) {
		return key
	}
	return k3sKeys[key]
}

// isK3sSettings reports whether a mapping holds the options of a k3s or RKE2 node.
func (o object) isK3sSettings() bool {
	profile, _ := o.Object["profile"].(string)
	hasRange := o.has("cluster-cidr") || o.has("service-cidr")
	if strings.HasPrefix(profile, "cis-1.") || hasRange && len(o.path) == 0 && !o.has("kind") {
		return true
	}
	joinsOrInitializes := o.has("cluster-init") || o.has("token") || o.has("token-file") || o.has("server")
	for key := range o.Object {
		if k3sKeys[strings.TrimSuffix(key, "+")] != "" || joinsOrInitializes && slices.Contains(sharedOptions, key) {
			return true
		}
	}
	return false
}

// addK3s takes the options of a k3s or RKE2 node, and returns the keys that it has read.
func (s *search) addK3s(o object) (keys []string) {
	if !o.isK3sSettings() {
		return nil
	}
	var options []option
	var unfilled []string
	for _, key := range slices.Sorted(maps.Keys(o.Object)) {
		name := optionOf(key)
		if name == "" {
			continue
		}
		keys = append(keys, key)
		for _, entry := range s.entriesAt(o, key, false) {
			if placeholder.In(entry.value) {
				unfilled = append(unfilled, key)
			}
			if name == commandLine {
				options = append(options, optionsIn(entry)...)
			} else {
				options = append(options, option{name, entry})
			}
		}
	}

	guarded := s.fromInstaller(controlPlaneOf(options), o)
	guarded.Known.unfilled.Insert(unfilled...)
	guarded.IsOfK3s, guarded.options, guarded.optionsAt = true, options, indexOptions(options)
	isServer := slices.ContainsFunc(options, func(o option) bool { return !slices.Contains(agentOptions, o.name) })
	isWholeFile := s.isOnlyK3sFile && s.extent == whole && len(o.path) == 0 && o.in.within == nil
	guarded.IsJoiningServer = isWholeFile && isServer && o.has("server")
	s.addInstallers(guarded)
	return keys
}

// shellQuotes are not part of any name or value that is judged. Line breaks only separate words.
var shellQuotes = strings.NewReplacer(`"`, "", `'`, "", `\`, "", "\n", " ")

// optionsIn reads the part of a command line that is under no condition.
func optionsIn(line located) []option {
	literal := placeholder.WithoutDirectives([]byte(line.value), func([]byte) bool { return false })
	parsed := flags.Parse(strings.Fields(shellQuotes.Replace(string(literal))))
	var options []option
	for _, name := range slices.Sorted(maps.Keys(parsed)) {
		if optionOf(name) != name {
			continue
		}
		for _, value := range parsed[name] {
			options = append(options, option{name, located{value, line.at}})
		}
	}
	return options
}

// controlPlaneOf returns a configuration with the arguments that the options give to the control plane.
func controlPlaneOf(options []option) map[string]any {
	config := map[string]any{apiServer: map[string]any{}}
	for _, option := range options {
		component := controlPlaneOptions[option.name]
		if component == "" {
			continue
		}
		// name+=value and name-=value add to k3s's own value.
		name, value, _ := strings.Cut(strings.TrimLeft(option.value, "-"), "=")
		argument(component, strings.TrimRight(name, "+-"))(config, located{value, option.at})
	}
	return config
}

// Options returns a k3s or RKE2 node's options by name. A value with a placeholder is placeholder.Unknown.
// In an option such as kubelet-arg, the flag's name stays in front of that.
func (g Guarded) Options() flags.Flags {
	options := flags.Flags{}
	for _, option := range g.options {
		value := option.value
		if placeholder.In(value) {
			flag, _, hasValue := strings.Cut(value, "=")
			value = placeholder.Unknown
			if hasValue && strings.HasSuffix(option.name, "-arg") {
				value = flag + "=" + placeholder.Unknown
			}
		}
		options[option.name] = append(options[option.name], value)
	}
	return options
}

// HasOption reports whether the file sets an option of a k3s or RKE2 node.
func (g Guarded) HasOption(name string) bool {
	_, found := g.optionsAt[setting{field: name}]
	return found
}

// HasArguments reports whether the file gives any program an argument that a release can remove.
func (g Guarded) HasArguments() bool {
	return g.Known.HasArguments() || slices.ContainsFunc(agentOptions, g.HasOption)
}

// indexOptions finds the last entry of each option, and the last with each flag, gate or name in its value.
func indexOptions(options []option) map[setting]location {
	index := map[setting]location{}
	for _, option := range options {
		index[setting{field: option.name}] = option.at
		for word := range strings.FieldsFuncSeq(option.value, func(r rune) bool { return r == '=' || r == ',' }) {
			index[setting{option.name, dashed(strings.Trim(word, "+- "))}] = option.at
		}
	}
	return index
}

// locateOption returns the entry of an option that holds a value, or else its last entry.
func (g Guarded) locateOption(name, value string) location {
	if at, found := g.optionsAt[setting{name, dashed(value)}]; found {
		return at
	}
	return g.optionsAt[setting{field: name}]
}

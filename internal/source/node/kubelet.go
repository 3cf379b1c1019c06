package node

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/flags"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// Where the packages' units, kubeadm and kubespray keep the kubelet's flags.
var (
	kubeletFlagFiles = []string{node.KubeadmFlagsFile, "/etc/default/kubelet", "/etc/sysconfig/kubelet", node.KubesprayFlagsFile, kubeletUnit}
	kubeletUnit      = "/etc/systemd/system/kubelet.service"
	kubeletDropIns   = kubeletUnit + ".d/"
)

// readKubelet leaves Kubelet nil unless it can see every place where the kubelet's settings may be, and finds some.
func (r *reader) readKubelet() {
	files := slices.Clone(kubeletFlagFiles)
	dropIns, err := r.root.names(kubeletDropIns)
	if _, isAbsent := errors.AsType[absence](err); err != nil && !isAbsent {
		return
	}
	for _, name := range dropIns {
		if strings.HasSuffix(name, ".conf") {
			files = append(files, kubeletDropIns+name)
		}
	}
	texts := map[string]string{}
	for _, file := range append(files, node.KubeletConfigFile) {
		data, err := r.root.read(file)
		if _, isAbsent := errors.AsType[absence](err); isAbsent {
			continue
		}
		if err == nil {
			data, err = text.Decode(data)
		}
		if err != nil {
			return
		}
		texts[file] = string(data)
	}
	if len(texts) == 0 {
		return
	}

	_, hasKubeadmsFlags := texts[node.KubeadmFlagsFile]
	_, hasConfig := texts[node.KubeletConfigFile]
	kubelet := &facts.Kubelet{
		LacksConfig:  hasKubeadmsFlags && !hasConfig,
		Flags:        map[string]flags.Flags{},
		HasOwnSocket: r.root.has("/var/lib/kubelet/instance-config.yaml"),
		UsesCgroupV1: r.root.has("/sys/fs/cgroup/memory") && !r.root.has("/sys/fs/cgroup/cgroup.controllers"),
	}
	configFile := node.KubeletConfigFile
	for _, file := range files {
		if given := flagsIn(texts[file]); len(given) > 0 {
			configFile = cmp.Or(given.Last("config"), configFile)
			kubelet.Flags[text.Line(file)] = withoutValues(given)
		}
	}
	if document, isThere := texts[node.KubeletConfigFile]; isThere && configFile == node.KubeletConfigFile {
		config, err := facts.ReadKubeletConfig(document)
		if err != nil {
			r.Unread[configFile] = node.Unread{Why: "cannot be read (" + err.Error() + "), so it was not compared with kubelet-config"}
			return
		}
		kubelet.Settings = config.Digests
	}
	r.Kubelet = kubelet
}

var (
	comment = regexp.MustCompile(`(?m)(^|\s)#.*|^\s*;.*`)
	// otherProgram matches a unit's line that does not start the kubelet, with the lines that continue it.
	otherProgram = regexp.MustCompile(`(?m)^\s*Exec(StartPre|StartPost|Stop|Reload)(.*\\\r?\n)*.*`)
	flagInFile   = regexp.MustCompile(`(?:^|[\s"'=])--([a-z][\w-]*)(?:[= ]\\?["']?([^\s"'\\-][^\s"'\\]*))?`)
)

// flagsIn finds the flags in an environment file or a systemd drop-in, whichever variable holds them.
func flagsIn(content string) flags.Flags {
	var words []string
	content = comment.ReplaceAllString(content, "\n")
	content = otherProgram.ReplaceAllString(content, "\n")
	for _, match := range flagInFile.FindAllStringSubmatch(content, -1) {
		words = append(words, "--"+match[1]+"="+match[2])
	}
	return flags.Parse(words).Dashed()
}

// withoutValues keeps only those that a release can refuse. Any other could be a secret.
func withoutValues(given flags.Flags) flags.Flags {
	kept := flags.Flags{}
	for name, values := range given {
		kept[text.Line(name)] = []string{""}
		if name == "feature-gates" || name == "cloud-provider" {
			kept[name] = []string{text.Line(strings.Join(values, ","))}
		}
	}
	return kept
}

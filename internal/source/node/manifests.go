package node

import (
	"errors"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/yamlguard"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// readManifests reads those of the four static pods that the node has.
func (r *reader) readManifests() {
	r.Pods = map[string]node.Pod{}
	for _, name := range []string{kubeadmconfig.APIServer, kubeadmconfig.ControllerManager, kubeadmconfig.Scheduler, kubeadmconfig.Etcd} {
		file := node.ManifestDir + name + ".yaml"
		data, err := r.root.read(file)
		if absent, isAbsence := errors.AsType[absence](err); isAbsence {
			// Without the API server's, this is no control-plane node, and NotChecked says so once.
			if _, hasAPIServer := r.Pods[kubeadmconfig.APIServer]; hasAPIServer && (name != kubeadmconfig.Etcd || r.Config.External == nil) {
				r.Unread[file] = node.Unread{Why: string(absent) + ", so that pod's flags and files were not checked", Remedy: "If the pod should run here, restore the file."}
			}
			continue
		}
		if err != nil {
			r.noteUnread(file, err)
		} else if r.Pods[name], err = parsePod(data, name); err != nil {
			r.Unread[file] = node.Unread{
				Why: "is not a Pod (" + yamlguard.Cause(err) + "), so its flags and files were not checked", Remedy: "Restore it: the kubelet cannot start that pod either.", IsBroken: true,
			}
		}
	}
	r.APIServer, r.Etcd = lastValues(r.Pods[kubeadmconfig.APIServer].Flags), lastValues(r.Pods[kubeadmconfig.Etcd].Flags)
}

func parsePod(data []byte, name string) (node.Pod, error) {
	var pod corev1.Pod
	data, err := text.Decode(data)
	if err != nil {
		return node.Pod{}, err
	}
	if err := yamlguard.CheckAliases(string(data)); err != nil {
		return node.Pod{}, err
	}
	if err := yaml.Unmarshal(data, &pod); err != nil {
		return node.Pod{}, err
	}
	if len(pod.Spec.Containers) == 0 {
		return node.Pod{}, errors.New("it has no container")
	}
	// A sidecar may come first.
	container := pod.Spec.Containers[max(0, slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name }))]

	hostPaths := map[string]string{}
	for _, volume := range pod.Spec.Volumes {
		if volume.HostPath != nil {
			hostPaths[volume.Name] = path.Clean(volume.HostPath.Path)
		}
	}
	parsed := node.Pod{Image: container.Image, Flags: parseFlags(slices.Concat(container.Command, container.Args))}
	for _, mount := range container.VolumeMounts {
		parsed.Mounts = append(parsed.Mounts, node.Mount{Name: mount.Name, HostPath: hostPaths[mount.Name], MountPath: path.Clean(mount.MountPath)})
	}
	return parsed, nil
}

// parseFlags reads --name=value, --name value, and a bare --name, which means true.
func parseFlags(words []string) map[string][]string {
	flags := map[string][]string{}
	for i, word := range words {
		if !strings.HasPrefix(word, "-") {
			continue
		}
		name, value, joined := strings.Cut(strings.TrimLeft(word, "-"), "=")
		switch {
		case joined:
		case i+1 < len(words) && !strings.HasPrefix(words[i+1], "-"):
			value = words[i+1]
		default:
			value = "true"
		}
		name = strings.ReplaceAll(name, "_", "-")
		flags[name] = append(flags[name], text.WithoutKey(value))
	}
	return flags
}

// lastValues is nil for a pod that the node does not have.
func lastValues(flags map[string][]string) map[string]string {
	if flags == nil {
		return nil
	}
	last := map[string]string{}
	for name, values := range flags {
		last[name] = values[len(values)-1]
	}
	return last
}

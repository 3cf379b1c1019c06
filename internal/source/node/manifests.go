package node

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/yamlguard"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// readManifests reads those of the four static pods that the node has.
func (r *reader) readManifests() {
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
}

func parsePod(data []byte, name string) (facts.Pod, error) {
	var pod corev1.Pod
	data, err := text.Decode(data)
	if err != nil {
		return facts.Pod{}, err
	}
	if err := yamlguard.CheckAliases(string(data)); err != nil {
		return facts.Pod{}, err
	}
	if err := yaml.Unmarshal(data, &pod); err != nil {
		return facts.Pod{}, err
	}
	if len(pod.Spec.Containers) == 0 {
		return facts.Pod{}, errors.New("it has no container")
	}
	return facts.PodOf(&pod, name), nil
}

package node

import (
	"errors"
	"strings"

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
	identities := map[string]string{}
	defer r.findShadows(identities)
	r.HasNoManifests = true
	for _, name := range []string{kubeadmconfig.APIServer, kubeadmconfig.ControllerManager, kubeadmconfig.Scheduler, kubeadmconfig.Etcd} {
		file := node.ManifestDir + name + ".yaml"
		data, err := r.root.read(file)
		absent, isAbsence := errors.AsType[absence](err)
		r.HasNoManifests = r.HasNoManifests && isAbsence
		if isAbsence {
			// Without the API server's, this is no control-plane node, and NotChecked says so once.
			if _, hasAPIServer := r.Pods[kubeadmconfig.APIServer]; hasAPIServer && (name != kubeadmconfig.Etcd || r.Config.External == nil && !r.IsDerived) {
				r.Unread[file] = node.Unread{Why: string(absent) + ", so that pod's flags and files were not checked"}
			}
			continue
		}
		if err != nil {
			r.noteUnread(file, err)
		} else if pod, err := parsePod(data); err == nil {
			r.Pods[name], identities[pod.Namespace+"/"+pod.Name] = facts.PodOf(pod, name), name
			r.manifests[name] = pod
		} else {
			r.Unread[file] = node.Unread{
				Why: "is not a Pod (" + yamlguard.Cause(err) + "), so its flags and files were not checked", IsBroken: true,
			}
		}
	}
}

// findShadows looks for other files that define one of the pods, which are given by namespace and name.
func (r *reader) findShadows(identities map[string]string) {
	r.Shadows = map[string][]string{}
	for _, name := range r.root.neighbours(node.ManifestDir + "any") {
		data, _ := r.root.read(node.ManifestDir + name)
		pod, err := parsePod(data)
		if err != nil || strings.HasPrefix(name, ".") {
			continue
		}
		if component := identities[pod.Namespace+"/"+pod.Name]; component != "" && name != component+".yaml" {
			r.Shadows[component] = append(r.Shadows[component], node.ManifestDir+name)
		}
	}
}

func parsePod(data []byte) (*corev1.Pod, error) {
	var pod corev1.Pod
	data, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	if err := yamlguard.CheckAliases(string(data)); err != nil {
		return nil, err
	}
	if err := yaml.Unmarshal(data, &pod); err != nil {
		return nil, err
	}
	if len(pod.Spec.Containers) == 0 {
		return nil, errors.New("it has no container")
	}
	return &pod, nil
}

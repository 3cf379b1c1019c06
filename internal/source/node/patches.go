package node

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/model/yamlguard"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// patchName is how kubeadm finds a patch: target[suffix][+type].extension.
var patchName = regexp.MustCompile(`^(etcd|kube-apiserver|kube-controller-manager|kube-scheduler|kubeletconfiguration)[^.+]*(?:\+(strategic|merge|json))?\.(?:yaml|json)$`)

// patch is one document of a patch file, as JSON.
type patch struct {
	file, kind string
	document   []byte
}

// readPatches finds out what the patches in a directory set. It is an error only if the user named one that cannot be listed.
// Where nothing names one, it keeps to the directory that this node last published.
func (r *reader) readPatches(given string) error {
	server := r.Facts.Server(r.Name())
	published := cmp.Or(server.PatchesAt(time.Now()), &facts.Patches{})
	named := cmp.Or(given, r.patchDirInKubeadmFile())
	dir := cmp.Or(named, published.Directory)
	if dir == "" {
		r.MayHavePublishedPatches = server.Report == nil
		return nil
	}
	names, err := r.root.names(dir)
	_, isAbsent := errors.AsType[absence](err)
	switch {
	case err == nil:
	case given != "":
		return fmt.Errorf("--patches %s: %s", text.Show(dir), err.Error())
	case isAbsent && named == "":
		return nil
	case errors.Is(err, errUnseen) && dir == published.Directory:
		// The agent cannot see outside its mounts, and must not undo what was published by hand.
		r.Patches = published
		return nil
	default:
		r.noteUnread(dir, err)
		return nil
	}

	byTarget := map[string][]patch{}
	for _, name := range names {
		if match := patchName.FindStringSubmatch(name); match != nil {
			byTarget[match[1]] = append(byTarget[match[1]], r.readPatchFile(path.Join(dir, name), match[2])...)
		}
	}
	r.Patches = &facts.Patches{Directory: text.Line(dir), Parts: map[string][]string{}, MountPaths: map[string][]string{}}
	for target, patches := range byTarget {
		if target == facts.KubeletPatch {
			r.Patches.Parts[target] = keysSetBy(patches)
		} else if manifest := r.manifests[target]; manifest != nil {
			r.notePatched(target, manifest, patches)
		}
	}
	return nil
}

// patchDirInKubeadmFile returns the directory that kubespray gives to every upgrade, or "".
func (r *reader) patchDirInKubeadmFile() (dir string) {
	type phase struct{ Patches struct{ Directory string } }
	data, _ := r.root.ReadText(node.ConfigFilePath)
	// config-file-drift reports a file that cannot be read.
	documents, _ := asJSON(data)
	for _, document := range documents {
		var read struct {
			phase
			Apply, Node phase
		}
		if json.Unmarshal(document, &read) == nil {
			dir = cmp.Or(read.Apply.Patches.Directory, read.Node.Patches.Directory, dir, read.Patches.Directory)
		}
	}
	return dir
}

func (r *reader) readPatchFile(file, kind string) (patches []patch) {
	data, err := r.root.ReadText(file)
	var documents [][]byte
	if err == nil {
		documents, err = asJSON(data)
	}
	if err != nil {
		r.Unread[file] = node.Unread{Why: "is no patch that can be read (" + yamlguard.Cause(err) + "), so what it sets is unknown"}
	}
	for _, document := range documents {
		patches = append(patches, patch{file, kind, document})
	}
	return patches
}

// asJSON returns the documents of a YAML or JSON file that are not empty.
func asJSON(data []byte) (documents [][]byte, _ error) {
	for reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data))); ; {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err == nil {
			err = yamlguard.CheckAliases(string(document))
		}
		if err == nil {
			document, err = yaml.YAMLToJSON(document)
		}
		if err != nil {
			return nil, err
		}
		if string(document) != "null" {
			documents = append(documents, document)
		}
	}
}

// keysSetBy returns the top-level keys that some patches touch.
func keysSetBy(patches []patch) []string {
	keys := sets.New[string]()
	for _, p := range patches {
		// A JSON patch is a list, and the other two kinds are objects.
		var merged map[string]json.RawMessage
		var operations []struct{ Path string }
		_, _ = json.Unmarshal(p.document, &merged), json.Unmarshal(p.document, &operations)
		keys.Insert(slices.Collect(maps.Keys(merged))...)
		for _, operation := range operations {
			key, _, _ := strings.Cut(strings.TrimPrefix(operation.Path, "/"), "/")
			keys.Insert(key)
		}
	}
	return printable(keys)
}

// notePatched applies the patches to a blank pod of the manifest's shape. Whatever that then has, a patch has set.
func (r *reader) notePatched(component string, manifest *corev1.Pod, patches []patch) {
	blank := blankPod(manifest, component)
	patched := blank
	for _, p := range patches {
		next, err := p.applyTo(patched)
		if err != nil {
			// The library's error may quote the patch.
			r.Unread[p.file] = node.Unread{Why: "could not be applied to a static pod, so what it sets is unknown"}
			continue
		}
		patched = next
	}

	before, after := facts.PodOf(blank, component), facts.PodOf(patched, component)
	parts, mountPaths := sets.New(after.Extras...).Delete(before.Extras...), sets.New[string]()
	for flag := range after.Flags {
		parts.Insert(facts.FlagPart(flag))
	}
	for _, list := range []string{"feature-gates", "enable-admission-plugins", "disable-admission-plugins"} {
		for _, item := range after.Flags.List(list) {
			name, _, _ := strings.Cut(item, "=")
			parts.Insert(facts.FlagPart(name))
		}
	}
	for _, mount := range after.Mounts {
		if mount.Name != blankValue {
			parts.Insert(facts.VolumePart(mount.Name))
			mountPaths.Insert(mount.MountPath)
		}
	}
	for _, volume := range patched.Spec.Volumes {
		parts.Insert(facts.VolumePart(volume.Name))
	}
	for part, isSet := range map[string]bool{
		facts.ImagePart:       after.Image != before.Image,
		facts.CommandPart:     after.IsWrapped,
		facts.ProbesPart:      !reflect.DeepEqual(probesOf(patched, component), probesOf(blank, component)),
		facts.OtherProbesPart: after.ProbePort == 0,
	} {
		if isSet {
			parts.Insert(part)
		}
	}
	compareWhereDataIs(parts, component, manifest, patched)
	r.Patches.Parts[component] = printable(parts.Delete(facts.FlagPart(blankValue), facts.VolumePart(blankValue)))
	r.Patches.MountPaths[component] = printable(mountPaths)
}

// compareWhereDataIs corrects the parts on which etcd's data and its encryption rest. A patch keeps one of those
// only if it gives the value that runs: after a restore by hand, it may still name the old directory.
func compareWhereDataIs(parts sets.Set[string], component string, manifest, patched *corev1.Pod) {
	running, next := facts.PodOf(manifest, component).Flags, facts.PodOf(patched, component).Flags
	for _, flag := range []string{"data-dir", "encryption-provider-config"} {
		if running.Last(flag) != "" && running.Last(flag) != next.Last(flag) {
			parts.Delete(facts.FlagPart(flag))
		}
	}
	for i, volume := range manifest.Spec.Volumes {
		for j, other := range patched.Spec.Volumes {
			// A JSON patch names a volume by its place in the list.
			isSame := other.Name == volume.Name || other.Name == blankValue && i == j
			if !isSame || volume.HostPath == nil || other.HostPath == nil || other.HostPath.Path == blankValue {
				continue
			}
			if path.Clean(other.HostPath.Path) == path.Clean(volume.HostPath.Path) {
				parts.Insert(facts.VolumePart(volume.Name))
			} else {
				parts.Delete(facts.VolumePart(volume.Name))
			}
		}
	}
}

func probesOf(pod *corev1.Pod, component string) []*corev1.Probe {
	container := facts.ContainerOf(pod, component)
	return []*corev1.Probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe}
}

// printable leaves out what could not go into a report as it is.
func printable(names sets.Set[string]) []string {
	return slices.DeleteFunc(sets.List(names), func(name string) bool { return text.Line(name) != name })
}

const blankValue = "certlatch-blank"

// blankPod has every list and object to which a JSON patch may point, and no value that a patch could set.
func blankPod(manifest *corev1.Pod, component string) *corev1.Pod {
	running := facts.ContainerOf(manifest, component)
	probe := &corev1.Probe{
		ProbeHandler:        corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Host: blankValue, Path: blankValue, Port: intstr.FromInt32(-1), Scheme: blankValue}},
		InitialDelaySeconds: -1, TimeoutSeconds: -1, PeriodSeconds: -1, FailureThreshold: -1,
	}
	container := corev1.Container{
		Name: component, Image: blankValue, Ports: running.Ports,
		Command:      append([]string{component}, slices.Repeat([]string{"--" + blankValue}, len(running.Command))...),
		Env:          []corev1.EnvVar{{Name: blankValue}},
		Resources:    corev1.ResourceRequirements{Requests: facts.KubeadmsRequests(component)},
		StartupProbe: probe, LivenessProbe: probe, ReadinessProbe: probe,
	}
	volume := corev1.Volume{Name: blankValue, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: blankValue}}}
	pod := &corev1.Pod{ObjectMeta: manifest.ObjectMeta, Spec: corev1.PodSpec{SecurityContext: manifest.Spec.SecurityContext, PriorityClassName: blankValue}}
	for range max(len(running.VolumeMounts), 1) {
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: blankValue, MountPath: blankValue})
		pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
	}
	pod.Spec.Containers = []corev1.Container{container}
	return pod
}

func (p patch) applyTo(pod *corev1.Pod) (*corev1.Pod, error) {
	data, err := json.Marshal(pod)
	if err != nil {
		return nil, err
	}
	switch p.kind {
	case "json":
		var operations jsonpatch.Patch
		operations, err = jsonpatch.DecodePatch(p.document)
		if err == nil {
			data, err = operations.Apply(data)
		}
	case "merge":
		data, err = jsonpatch.MergePatch(data, p.document)
	default:
		data, err = strategicpatch.StrategicMergePatch(data, p.document, corev1.Pod{})
	}
	if err != nil {
		return nil, err
	}
	return parsePod(data)
}

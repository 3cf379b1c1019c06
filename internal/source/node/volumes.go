package node

import (
	"errors"
	"io/fs"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/pkg/rules/node"
)

// lookAtNewVolumes notes what is at the host path of each volume that the next manifests will add.
func (r *reader) lookAtNewVolumes() {
	r.HostPaths = map[string]node.PathKind{}
	for _, volume := range r.NewVolumes() {
		kind, err := r.root.kindOf(volume.HostPath)
		if err != nil {
			r.noteUnread(volume.HostPath, err)
			continue
		}
		r.HostPaths[volume.HostPath] = kind
	}
}

func (r Root) kindOf(file string) (node.PathKind, error) {
	resolved, err := r.resolve(file)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(resolved)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return node.PathMissing, nil
	case err != nil:
		return "", withoutPath(err)
	case info.IsDir():
		return node.PathDirectory, nil
	case info.Mode().IsRegular():
		return node.PathFile, nil
	}
	return node.PathOther, nil
}

// readAPIVersions reads that one key of the files whose format a release can remove.
func (r *reader) readAPIVersions() {
	for _, versioned := range r.Config.VersionedFiles() {
		file := r.Files[versioned.Value]
		if file.Unseen || file.Absence != "" {
			continue
		}
		var header metav1.TypeMeta
		data, err := r.root.ReadText(versioned.Value)
		if err != nil {
			r.noteUnread(versioned.Value, err)
			continue
		}
		if yaml.Unmarshal(data, &header) != nil {
			// The parser's own error could quote the file.
			r.noteUnread(versioned.Value, errNotYAML)
			continue
		}
		file.APIVersion = header.APIVersion
		r.Files[versioned.Value] = file
	}
}

var errNotYAML = errors.New("it is not a YAML mapping")

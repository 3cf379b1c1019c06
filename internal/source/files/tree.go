package files

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Tree is what several files and folders hold.
type Tree struct {
	// Files are those with a guarded object.
	Files []File
	// Errors are about files that had to be read and could not be. Templates names those that cannot be until they are rendered.
	Errors    []error
	Templates []string
	// lastEmpty is the last file that held other objects only.
	lastEmpty File
	seen      map[string]bool
}

// File is one file's contents.
type File struct {
	Path string
	*Contents
}

// ReadTree reads files, folders and "-". In a folder it passes over whatever is unrelated, and with
// anyFile it does the same for the files that are named.
func ReadTree(paths []string, stdin io.Reader, anyFile bool) *Tree {
	tree := &Tree{seen: map[string]bool{}}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() && path != "-" {
			tree.addFolder(path)
		} else {
			tree.addFile(path, stdin, anyFile)
		}
	}
	return tree
}

func (t *Tree) addFolder(folder string) {
	// Only with the slash does the walk follow a folder that is itself a link.
	err := filepath.WalkDir(folder+"/", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			t.Errors = append(t.Errors, err)
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			// A pipe would hang, and a link may lead nowhere.
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				t.addFile(path, nil, true)
			}
		}
		return nil
	})
	if err != nil {
		t.Errors = append(t.Errors, err)
	}
}

// templateAction finds "{{" outside a comment.
var templateAction = regexp.MustCompile(`(?m)^[^#\n]*\{\{`)

// mentionsGuarded tells a broken file that matters from a broken one that does not.
var mentionsGuarded = regexp.MustCompile(`(?m)(name"?: *["']?(kubeadm-config|k3s-serving|rke2-serving)|kind"?: *["']?ClusterConfiguration)["']?\s*($|[,}#])`)

func (t *Tree) addFile(path string, stdin io.Reader, mayBeUnrelated bool) {
	if t.seen[filepath.Clean(path)] {
		return
	}
	t.seen[filepath.Clean(path)] = true

	var contents *Contents
	data, err := readBytes(path, stdin)
	isReadable := err == nil
	if isReadable {
		contents, err = decodeAndParse(data)
	}
	switch {
	case err == nil && len(contents.Guarded) > 0:
		t.Files = append(t.Files, File{path, contents})
	case err == nil:
		t.lastEmpty = File{path, contents}
	case mayBeUnrelated && isReadable && !mentionsGuarded.Match(bytes.ReplaceAll(data, []byte{0}, nil)):
	case mayBeUnrelated && templateAction.Match(data):
		t.Templates = append(t.Templates, path)
	default:
		t.Errors = append(t.Errors, InFile(path, err))
	}
}

// Nothing returns the error for a Tree without a guarded object.
func (t *Tree) Nothing() error {
	const wanted = "kubeadm-config, k3s-serving or rke2-serving of kube-system"
	if len(t.seen) == 1 && t.lastEmpty.Contents != nil {
		return InFile(t.lastEmpty.Path, t.lastEmpty.Lacks(wanted))
	}
	return fmt.Errorf("none of the %d YAML and JSON files holds a %s; --allow-empty accepts that", len(t.seen), wanted)
}

// InFile puts a file's name in front of an error.
func InFile(path string, err error) error {
	if path == "-" {
		path = "standard input"
	}
	return fmt.Errorf("%s: %w", path, err)
}

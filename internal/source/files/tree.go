package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/internal/text"
)

// Tree is what several files and folders hold.
type Tree struct {
	// Files are those with something to judge, or something that was skipped.
	Files []File
	// Errors are about files that had to be read and could not be.
	Errors []error

	count int
	// lastTitles are the objects of the last file that parsed, and lastParsed is its path.
	lastTitles titles
	lastParsed string
	seen       map[string]bool
	sieve      sieve
	// releases are the minors that each file names, and namingRelease those files in the order in which they were read.
	releases      map[string][]uint
	namingRelease []string
	exclude       Exclusions
}

// File is what was found in one file.
type File struct {
	Path    string
	Guarded []Guarded
	// Skipped has each reason once.
	Skipped []Skip
}

// ReadTree reads files, folders and "-". In a folder it passes over whatever is unrelated. With anyFile, which is
// for the changed files of a commit, it does the same for the files that are named, and a file that names
// an inventory's release brings in the whole inventory.
func ReadTree(paths []string, exclude Exclusions, stdin io.Reader, anyFile bool) *Tree {
	tree := &Tree{seen: map[string]bool{}, releases: map[string][]uint{}, exclude: exclude}
	for _, path := range paths {
		info, err := os.Stat(path)
		isOnDisk := err == nil && path != "-"
		switch {
		case isOnDisk && exclude.cover(path):
		case isOnDisk && info.IsDir():
			tree.walk(path, tree.sift)
		case isOnDisk && info.Mode().IsRegular() && anyFile:
			tree.sift(path)
		default:
			tree.addNamed(path, stdin, anyFile)
		}
	}
	tree.readInventories(anyFile)
	tree.shareReleases()
	return tree
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// sift reads a file that may be unrelated. Most are, and are never parsed.
func (t *Tree) sift(path string) {
	t.count++
	hasKeyword, err := t.sieve.hasKeyword(path)
	if err == nil && !hasKeyword {
		return
	}
	isNew := t.markSeen(path)
	if !isNew {
		return
	}
	var data []byte
	if err == nil {
		data, err = readRelated(path, nil)
	}
	switch {
	case err == nil:
		t.add(path, data, true)
	case isManifest(path) && !errors.Is(err, ErrTooLarge):
		t.Errors = append(t.Errors, InFile(path, err))
	default:
		t.Files = append(t.Files, File{Path: path, Skipped: []Skip{unread(err)}})
	}
}

// addNamed reads a file at once, because it may be a pipe.
func (t *Tree) addNamed(path string, stdin io.Reader, mayBeUnrelated bool) {
	isNew := t.markSeen(path)
	if !isNew {
		return
	}
	t.count++
	data, err := readRelated(path, stdin)
	if err != nil {
		t.Errors = append(t.Errors, InFile(path, err))
		return
	}
	t.add(path, data, mayBeUnrelated)
}

func (t *Tree) add(path string, data []byte, mayBeUnrelated bool) {
	found := search{scope: scope{
		isOfOneHost:   Exclusions{"host_vars"}.cover(path),
		isOnlyK3sFile: filepath.Base(path) == "config.yaml" && !isFolder(path+".d"),
	}}
	decoded, err := text.Decode(data)
	if err == nil {
		data = decoded
		err = found.read(data, nil, (*search).addTopLevel)
	}
	// YAML takes a carriage return for the end of a line, and so must what follows.
	if bytes.ContainsRune(data, '\r') {
		data = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	}

	switch {
	case err != nil:
		failure := found.addUnparsed(path, data, err, mayBeUnrelated)
		if failure != nil {
			t.Errors = append(t.Errors, InFile(path, failure))
		}
	case !isManifest(path) && len(found.guarded) == 0 && mentionsSetting(data):
		// The parser stops at the end of a value, so a script or a page can pass for YAML.
		found.skipped = slices.DeleteFunc(found.skipped, func(why Skip) bool { return why == dropped })
		if len(found.skipped) == 0 {
			found.skip(insideText)
		}
	}
	found.noteConditions(data)

	if len(found.releases) > 0 {
		t.releases[path] = found.releases
		t.namingRelease = append(t.namingRelease, path)
	}
	if found.finds > 0 {
		t.Files = append(t.Files, File{path, found.guarded, found.skipped})
	} else if err == nil {
		t.lastParsed, t.lastTitles = path, found.titles
	}
}

// addUnparsed takes a file that did not parse. It reads it as a template, names it as skipped, passes over it
// if it is unrelated, or returns the error.
func (s *search) addUnparsed(path string, data []byte, err error, mayBeUnrelated bool) error {
	if errors.Is(err, ErrTooLarge) {
		if !mayBeUnrelated {
			return err
		}
		s.skip(unread(err))
		return nil
	}

	_, isFault := errors.AsType[fault](err)
	isForKubeadm := hasConfiguration(data) || mentions(data, namesGuarded) || isFault && namesKubeadm.Match(data)
	isRelated := isForKubeadm || mentionsSetting(data)
	switch {
	case !isRelated && mayBeUnrelated:
	case isRelated && hasExtension(path, proseAndCode...):
		s.skip(insideText)
	case isRelated && !isFault && placeholder.InText(data):
		s.readTemplate(data, nil, (*search).addTopLevel)
	case !mayBeUnrelated || path == "-" || isManifest(path):
		return err
	case isForKubeadm:
		s.skip(unparsed(err))
	default:
		s.skip(insideText)
	}
	return nil
}

// proseAndCode are the files that nobody renders, whatever marks they hold.
var proseAndCode = []string{".md", ".rst", ".adoc", ".html", ".sh", ".bash", ".go", ".py", ".rb", ".tf"}

// isManifest reports whether the name promises YAML or JSON, so that anything else in the file is a fault.
func isManifest(path string) bool { return hasExtension(path, ".yaml", ".yml", ".json") }

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// Guarded returns the objects of all files.
func (t *Tree) Guarded() []Guarded {
	var all []Guarded
	for _, file := range t.Files {
		all = append(all, file.Guarded...)
	}
	return all
}

// Nothing returns the error for a Tree without a guarded object.
func (t *Tree) Nothing() error {
	switch {
	case len(t.Files) > 0:
		return errors.New("nothing was judged, because all that was found was skipped; --allow-empty accepts that")
	case t.count == 1 && t.lastParsed != "":
		return InFile(t.lastParsed, t.lastTitles.lack("configuration or setting that certlatch reads"))
	}
	return fmt.Errorf("none of the %d files holds a configuration that certlatch reads; --allow-empty accepts that", t.count)
}

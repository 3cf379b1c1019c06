package files

import (
	"path/filepath"
	"slices"
)

// variableFolders hold the variables of an Ansible inventory.
var variableFolders = []string{"group_vars", "host_vars"}

// inventoryOf returns the folder that holds the group_vars or host_vars with this file, and false if there is none.
// It is spelt like the file's path where it can be.
func inventoryOf(path string) (folder string, found bool) {
	for _, file := range []string{filepath.Clean(path), realPath(path)} {
		for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if slices.Contains(variableFolders, filepath.Base(dir)) {
				return filepath.Dir(dir), true
			}
		}
	}
	return "", false
}

// readInventories reads the other variables of each inventory from which only some files were given, because
// any of them may name the release. With judgeAll, they are judged too if one of the given files names the release.
func (t *Tree) readInventories(judgeAll bool) {
	if judgeAll {
		for _, path := range slices.Clone(t.namingRelease) {
			t.walkInventoryOf(path)
		}
	}
	judged, failures := len(t.Files), len(t.Errors)
	for _, file := range t.Files[:judged] {
		t.walkInventoryOf(file.Path)
	}
	t.Files, t.Errors = t.Files[:judged], t.Errors[:failures]
}

func (t *Tree) walkInventoryOf(path string) {
	inventory, found := inventoryOf(path)
	if !found || path == "-" {
		return
	}
	for _, name := range variableFolders {
		folder := filepath.Join(inventory, name)
		if isFolder(folder) && !t.exclude.cover(folder) {
			t.walk(folder, t.sift)
		}
	}
}

// shareReleases gives a configuration that names no release the one of its file, or else that of its inventory.
// Where several are named, nothing tells which is meant.
func (t *Tree) shareReleases() {
	ofInventory := map[string][]uint{}
	for _, path := range t.namingRelease {
		if inventory, found := inventoryOf(path); found {
			ofInventory[realPath(inventory)] = append(ofInventory[realPath(inventory)], t.releases[path]...)
		}
	}
	for _, file := range t.Files {
		named := t.releases[file.Path]
		inventory, found := inventoryOf(file.Path)
		if found && len(named) == 0 {
			named = ofInventory[realPath(inventory)]
		}
		if len(slices.Compact(slices.Clone(named))) != 1 {
			continue
		}
		for i, guarded := range file.Guarded {
			if guarded.Release == 0 {
				file.Guarded[i].Release = named[0]
			}
		}
	}
}

package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// walk calls file for each regular file under a folder, and follows links.
func (t *Tree) walk(root string, file func(path string)) {
	realRoot := realPath(root)
	var links []string
	var enter func(folder string)
	enter = func(folder string) {
		isNew := t.markSeen(folder)
		if !isNew {
			return
		}
		entries, err := os.ReadDir(folder)
		if err != nil {
			t.Errors = append(t.Errors, InFile(folder, errors.Unwrap(err)))
		}
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			switch {
			case entry.Name() == ".git", t.exclude.match(path):
			case entry.IsDir():
				enter(path)
			case entry.Type().IsRegular():
				file(path)
			case entry.Type() == fs.ModeSymlink:
				links = append(links, path)
			}
		}
	}
	enter(root)

	// Links come last, so that a file that can be reached in two ways goes by its own name.
	for i := 0; i < len(links); i++ {
		info, err := os.Stat(links[i])
		switch {
		case err != nil:
			// It leads nowhere.
		case info.Mode().IsRegular():
			file(links[i])
		case info.IsDir() && !contains(realPath(links[i]), realRoot):
			// A link to a folder above the root is a loop too, and would take in all its neighbours.
			enter(links[i])
		}
	}
}

// markSeen records a file or folder, and reports whether this is the first time, under any of its names.
func (t *Tree) markSeen(path string) (isNew bool) {
	if path != "-" {
		path = realPath(path)
	}
	isNew = !t.seen[path]
	t.seen[path] = true
	return isNew
}

// realPath leaves a path that it cannot resolve as it is. Opening it will say why.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func contains(folder, path string) bool {
	const separator = string(filepath.Separator)
	return strings.HasPrefix(path, strings.TrimSuffix(folder, separator)+separator)
}

package node

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// kubespray can leave a pair for every node of the cluster on an etcd host. No report could hold more names.
const maxEntries = 2000

// listDirectories reads every directory that holds a configured etcd file.
func (r *reader) listDirectories() {
	r.Directories = map[string]node.Directory{}
	for _, file := range r.Config.Files() {
		dir := path.Dir(path.Clean(r.Config.HostPathOf(file)))
		if _, done := r.Directories[dir]; done || !path.IsAbs(dir) {
			continue
		}
		r.Directories[dir] = r.root.list(dir)
	}
}

// list returns nil if it cannot tell what the directory holds. One that does not exist is empty.
func (r Root) list(dir string) node.Directory {
	resolved, err := r.resolve(dir)
	if err != nil {
		return nil
	}
	entries, err := os.ReadDir(resolved)
	isAbsent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if err != nil && !isAbsent || len(entries) > maxEntries {
		return nil
	}

	listing := node.Directory{}
	for _, entry := range entries {
		data, err := r.read(path.Join(dir, entry.Name()))
		if _, absent := errors.AsType[absence](err); absent {
			continue
		}
		file, _ := parsePKI(data)
		file.Unseen = err != nil || chain.HasUnknownAlgorithm(data)
		listing[entry.Name()] = file
	}
	return listing
}

package node

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	securejoin "github.com/cyphar/filepath-securejoin"

	"github.com/certlatch/certlatch/internal/text"
)

// Root is where the node's files are.
type Root struct {
	// Dir stands for the node's /.
	Dir string
	// Mounts are the only directories of the node that are under Dir, as in a pod. Without any, all are.
	Mounts []string
}

// Certificates, manifests and kubeconfigs are all far smaller.
const maxFileBytes = 4 << 20

// resolve follows symbolic links as the node would, so an absolute target stays under the root.
func (r Root) resolve(file string) (string, error) {
	resolved, err := securejoin.SecureJoin(r.Dir, file)
	if err == nil && !r.isMounted(resolved) {
		return "", errUnseen
	}
	return resolved, err
}

// errUnseen is for a path that leads out of the mounts. The node may well have it.
var errUnseen = errors.New("it is outside the mounts")

var errTooLarge = fmt.Errorf("it is over %d MiB", maxFileBytes>>20)

func (r Root) isMounted(resolved string) bool {
	for _, mount := range r.Mounts {
		dir := filepath.Join(r.Dir, mount)
		if below, err := filepath.Rel(dir, resolved); err == nil && filepath.IsLocal(below) {
			// A mount whose directory was deleted and made again on the node shows nothing, and cannot be listed.
			_, err := os.ReadDir(dir)
			return err == nil
		}
	}
	return len(r.Mounts) == 0
}

// absence is why a path leads to no file. It ends the sentence "The path ...".
type absence string

func (a absence) Error() string { return string(a) }

// locate returns where a regular file is. The error is an absence if kubeadm would find none there either.
func (r Root) locate(file string) (string, error) {
	resolved, err := r.resolve(file)
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(resolved)
	}
	switch {
	case errors.Is(err, errUnseen):
		return "", err
	case errors.Is(err, syscall.ELOOP):
		return "", absence("is a loop of symbolic links")
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		return "", r.describeMissing(file)
	case err != nil:
		return "", withoutPath(err)
	case !info.Mode().IsRegular():
		// Opening a pipe would hang.
		return "", absence("is not a regular file")
	case info.Size() > maxFileBytes:
		return "", errTooLarge
	}
	return resolved, nil
}

func (r Root) read(file string) ([]byte, error) {
	resolved, err := r.locate(file)
	if err != nil {
		return nil, err
	}
	opened, err := os.Open(resolved)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer opened.Close()
	data, err := io.ReadAll(io.LimitReader(opened, maxFileBytes))
	if err != nil {
		return nil, withoutPath(err)
	}
	return data, nil
}

// ReadText returns a text file that the node need not have, or nil.
func (r Root) ReadText(file string) ([]byte, error) {
	data, err := r.read(file)
	if _, absent := errors.AsType[absence](err); absent || errors.Is(err, errUnseen) {
		return nil, nil
	}
	if err == nil {
		data, err = text.Decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	}
	return data, nil
}

func (r Root) describeMissing(file string) absence {
	if dir, err := r.resolve(path.Dir(file)); err == nil {
		if target, err := os.Readlink(filepath.Join(dir, path.Base(file))); err == nil {
			return absence("is a link to " + text.Show(target) + ", which is missing")
		}
	}
	return "is missing"
}

// withoutPath drops the path under the root, which is not the one that the node knows the file by.
func withoutPath(err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		return inPath.Err
	}
	return err
}

// Modified returns when a file last changed, or zero.
func (r Root) Modified(file string) time.Time {
	resolved, _ := r.locate(file)
	info, err := os.Stat(resolved)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// neighbours lists the regular files beside a path, as far as they can be seen.
func (r Root) neighbours(file string) []string {
	dir, err := r.resolve(path.Dir(file))
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if resolved, found := r.Find(path.Join(path.Dir(file), entry.Name())); found {
			if info, err := os.Stat(resolved); err == nil && info.Mode().IsRegular() {
				names = append(names, entry.Name())
			}
		}
	}
	return names
}

// Find returns where an absolute path is under the root, and whether something may be there.
func (r Root) Find(file string) (string, bool) {
	resolved, err := r.resolve(file)
	if err != nil || !path.IsAbs(file) {
		return filepath.Join(r.Dir, file), false
	}
	_, err = os.Stat(resolved)
	return resolved, !errors.Is(err, fs.ErrNotExist)
}

// HostName returns this machine's name, or "" if the files are another machine's.
func (r Root) HostName() string {
	if r.Dir != "/" {
		return ""
	}
	name, _ := os.Hostname()
	return name
}

// Distribution returns k3s or RKE2 on a node of one of those, and otherwise "".
func (r Root) Distribution() string {
	for _, name := range []string{"k3s", "RKE2"} {
		for _, parent := range []string{"/etc/rancher/", "/var/lib/rancher/"} {
			if _, found := r.Find(parent + strings.ToLower(name)); found {
				return name
			}
		}
	}
	return ""
}

// names lists a directory.
func (r Root) names(dir string) (names []string, _ error) {
	resolved, err := r.resolve(dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(resolved)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, absence("is missing")
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, withoutPath(err)
}

// has reports whether something is known to be at a path.
func (r Root) has(file string) bool {
	resolved, err := r.resolve(file)
	if err == nil {
		_, err = os.Stat(resolved)
	}
	return err == nil
}

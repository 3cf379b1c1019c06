// Package lab runs the real programs on loopback, for the end-to-end tests, the demo and the benchmark.
// It needs Linux, where all of 127.0.0.0/8 is local.
package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// T is the part of testing.TB that the lab needs.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	TempDir() string
}

// Check ends the run on an error.
func Check(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Eventually waits until the check returns nil, and otherwise ends the run with its last error.
func Eventually(t T, limit time.Duration, check func() error) {
	t.Helper()
	pause := 30 * time.Millisecond
	for deadline := time.Now().Add(limit); ; time.Sleep(pause) {
		// Most checks pass soon, and one that does not should not keep the machine busy.
		pause = min(pause*3/2, 400*time.Millisecond)
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still so after %s: %v", limit, err)
		}
	}
}

// Patience is how long anything that should be quick may take on a busy machine.
const Patience = 90 * time.Second

// InProject returns the path of a file in the checkout.
func InProject(elements ...string) string {
	dir, _ := os.Getwd()
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "hack", "tools.sh")); err == nil {
			break
		}
	}
	return filepath.Join(append([]string{dir}, elements...)...)
}

// Program returns a program that hack/tools.sh provides.
func Program(t T, name string) string {
	t.Helper()
	path := InProject(".tools", "bin", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%s is missing: run make tools, or hack/tools.sh %[1]s", name)
	}
	return path
}

// builds has a function for each directory, which compiles it at the first call.
var builds sync.Map

// Compile builds the main package in a directory of the checkout, once per run, and returns the binary.
func Compile(dir string) (string, error) {
	build, _ := builds.LoadOrStore(dir, sync.OnceValues(func() (string, error) {
		binary := InProject(".tools", "build", strings.ReplaceAll(dir, "/", "-"))
		command := exec.Command("go", "build", "-C", InProject(dir), "-tags=grpcnotrace", "-o", binary)
		command.Env = append(os.Environ(), "CGO_ENABLED=0")
		if output, err := command.CombinedOutput(); err != nil {
			return "", fmt.Errorf("cannot build %s: %w\n%s", dir, err, output)
		}
		return binary, nil
	}))
	return build.(func() (string, error))()
}

// Build is Compile for a test.
func Build(t T, dir string) string {
	t.Helper()
	binary, err := Compile(dir)
	Check(t, err)
	return binary
}

// Certlatch returns the binary under test. CERTLATCH_BINARY names another, such as one built with -race.
func Certlatch(t T) string {
	t.Helper()
	if other := os.Getenv("CERTLATCH_BINARY"); other != "" {
		return other
	}
	return Build(t, "cmd/webhook")
}

// WriteFile writes a file and its directories, in one step as a kubelet does, and returns its path.
func WriteFile(t T, path string, data []byte) string {
	t.Helper()
	Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Check(t, os.WriteFile(path+".new", data, 0o644))
	Check(t, os.Rename(path+".new", path))
	return path
}

// ReadFile returns a file's content.
func ReadFile(t T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	Check(t, err)
	return data
}

// Package ask finds out from a real control-plane component what it accepts. Its --help will not do,
// because that hides deprecated flags and finished gates, and shows no lock.
package ask

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Program is a kube-apiserver, kube-controller-manager or kube-scheduler.
type Program struct {
	// Path is that of a file whose name starts with the component's.
	Path string
	// Scratch is an empty directory for whatever the program writes.
	Scratch string
}

// Answer is all that a program accepts. The lists are sorted.
type Answer struct {
	Flags, Plugins, Gates []string
	// Locks has the only value of each gate that is locked.
	Locks map[string]bool
}

var (
	loggedFlag = regexp.MustCompile(`FLAG: --([^=]+)=`)
	listedGate = regexp.MustCompile(`(\w+)=true\|false \(`)
	pluginList = regexp.MustCompile(`Comma-delimited list of admission plugins: ([\w, ]+)\.`)
)

// Accepts asks the program. It also tries the hints, which are names of gates that it may have and not list.
func (p Program) Accepts(hints []string) (Answer, error) {
	// At this verbosity a component logs every flag that it has, and then misses its etcd or its kubeconfig.
	log, logErr := p.run("--v=1")
	help, helpErr := p.run("--help")
	if err := errors.Join(logErr, helpErr); err != nil {
		return Answer{}, err
	}
	answer := Answer{Flags: sorted(captures(loggedFlag, log))}
	if len(answer.Flags) == 0 {
		return Answer{}, fmt.Errorf("%s logged no flags:\n%s", p.Path, log)
	}
	for _, list := range captures(pluginList, help) {
		answer.Plugins = sorted(strings.Split(list, ", "))
	}

	var err error
	answer.Gates, answer.Locks, err = p.tryGates(sorted(slices.Concat(captures(listedGate, help), hints)))
	return answer, err
}

// Version returns one such as 1.34.3.
func (p Program) Version() (string, error) {
	output, err := p.run("--version")
	if err != nil {
		return "", err
	}
	versions := captures(regexp.MustCompile(`Kubernetes v(\d+\.\d+\.\d+)`), output)
	if len(versions) == 0 {
		return "", fmt.Errorf("%s printed no version:\n%s", p.Path, output)
	}
	return versions[0], nil
}

// run returns the output, whatever the exit code. The program lacks what it needs to serve.
func (p Program) run(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	lacking := []string{"--secure-port=0", "--kubeconfig=" + filepath.Join(p.Scratch, "absent")}
	if strings.HasPrefix(filepath.Base(p.Path), "kube-apiserver") {
		lacking = []string{"--advertise-address=127.0.0.1", "--service-cluster-ip-range=127.43.0.0/16", "--endpoint-reconciler-type=none"}
	}
	output, err := p.command(ctx, append(lacking, args...)).CombinedOutput()
	if exit, ran := errors.AsType[*exec.ExitError](err); err != nil && (!ran || !exit.Exited()) {
		return "", fmt.Errorf("%s: %w", p.Path, err)
	}
	return string(output), nil
}

func (p Program) command(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.Path, append(args, "--bind-address=127.0.0.1", "--cert-dir="+p.Scratch)...)
	// Nothing is inherited that could lead it to a cluster. Collecting garbage would be a third of so short a run.
	cmd.Env = []string{"GOGC=off", "GOMAXPROCS=1"}
	return cmd
}

func captures(pattern *regexp.Regexp, output string) []string {
	var found []string
	for _, match := range pattern.FindAllStringSubmatch(output, -1) {
		found = append(found, match[1])
	}
	return found
}

func sorted(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

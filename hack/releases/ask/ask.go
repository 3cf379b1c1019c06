// Package ask finds out from a real Kubernetes component what it accepts. Its --help will not do,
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

// Program is a kube-apiserver, kube-controller-manager, kube-scheduler, kubelet or kube-proxy.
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

// Accepts asks the program. It also tries the flags and gates of the hints, which the program may have and not list.
func (p Program) Accepts(hints Answer) (Answer, error) {
	help, err := p.run("--help")
	if err != nil {
		return Answer{}, err
	}
	var answer Answer
	if _, runsOnNodes := p.earlyExit(); runsOnNodes {
		answer.Flags, err = p.NodeFlags(hints.Flags)
	} else {
		answer.Flags, err = p.loggedFlags()
	}
	if err != nil {
		return Answer{}, err
	}
	for _, list := range captures(pluginList, help) {
		answer.Plugins = sorted(strings.Split(list, ", "))
	}
	answer.Gates, answer.Locks, err = p.tryGates(sorted(slices.Concat(captures(listedGate, help), hints.Gates)))
	return answer, err
}

func (p Program) loggedFlags() ([]string, error) {
	// At this verbosity a component logs every flag that it has, and then exits for want of etcd or a kubeconfig.
	log, err := p.run("--v=1")
	if err != nil {
		return nil, err
	}
	flags := sorted(captures(loggedFlag, log))
	if len(flags) == 0 {
		return nil, fmt.Errorf("%s logged no flags:\n%s", p.Path, log)
	}
	return flags, nil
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

// run returns the output, whatever the exit code.
func (p Program) run(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	output, err := p.command(ctx, append(p.argsToExit(), args...)).CombinedOutput()
	exit, ran := errors.AsType[*exec.ExitError](err)
	if err != nil && (!ran || !exit.Exited()) {
		return "", fmt.Errorf("%s: %w", p.Path, err)
	}
	return string(output), nil
}

// argsToExit leave the program without something that it needs to serve.
func (p Program) argsToExit() []string {
	if exit, runsOnNodes := p.earlyExit(); runsOnNodes {
		return []string{exit.argument}
	}
	if strings.HasPrefix(filepath.Base(p.Path), "kube-apiserver") {
		return append(p.onLoopback(),
			"--advertise-address=127.0.0.1", "--service-cluster-ip-range=127.43.0.0/16", "--endpoint-reconciler-type=none")
	}
	return append(p.onLoopback(), "--secure-port=0", "--kubeconfig="+filepath.Join(p.Scratch, "absent"))
}

func (p Program) onLoopback() []string {
	return []string{"--bind-address=127.0.0.1", "--cert-dir=" + p.Scratch}
}

func (p Program) command(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.Path, args...)
	// Nothing is inherited that could lead it to a cluster. Garbage collection would take a third of so short a run.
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

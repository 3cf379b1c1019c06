package lab

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Command is a program to run.
type Command struct {
	Path  string
	Args  []string
	Env   []string
	Dir   string
	Stdin []byte
	// Limit bounds Run, and is three minutes if zero.
	Limit time.Duration
	// Chroot and User need root. User 0 keeps the caller's.
	Chroot string
	User   uint32
	// OwnNetwork, which needs root too, starts it in a network namespace with no way out.
	OwnNetwork bool
}

// Process is a running Command. It is killed when the test ends, and with the process that started it.
type Process struct {
	cmd            *exec.Cmd
	stdout, output buffer
	exited         chan struct{}
}

// Start starts the command.
func (c Command) Start(t T) *Process {
	t.Helper()
	p := &Process{cmd: exec.Command(c.Path, c.Args...), exited: make(chan struct{})}
	p.stdout.also = &p.output
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = bytes.NewReader(c.Stdin), &p.stdout, &p.output
	p.cmd.Env, p.cmd.Dir = append(os.Environ(), c.Env...), c.Dir
	if filepath.Dir(c.Path) == InProject(".tools", "bin") {
		p.cmd.Env = append(p.cmd.Env, ifFrugal(frugalEnv)...)
	}
	// A session of its own has no terminal for kubectl edit to wait on, and can be signalled as a group.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL, Chroot: c.Chroot}
	if c.OwnNetwork {
		p.cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWNET
	}
	if c.User != 0 {
		p.cmd.SysProcAttr.Credential = &syscall.Credential{Uid: c.User, Gid: c.User}
	}
	Check(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // the exit code is read from ProcessState
		close(p.exited)
	}()
	t.Cleanup(p.Kill)
	return p
}

// Run runs the command to its end.
func (c Command) Run(t T) Result {
	t.Helper()
	// Only a program that keeps running has its memory measured. A build still gets every core.
	if filepath.Dir(c.Path) == InProject(".tools", "build") {
		c.Env = slices.Concat(ifFrugal(frugalEnv), c.Env)
	}
	c.Env = slices.Concat(ifFrugal(frugalMemory), c.Env)
	return c.Start(t).Wait(t, cmp.Or(c.Limit, 3*time.Minute))
}

// Wait waits for the process to exit.
func (p *Process) Wait(t T, limit time.Duration) Result {
	t.Helper()
	select {
	case <-p.exited:
	case <-time.After(limit):
		t.Fatalf("%s still runs after %s:\n%s", p.cmd, limit, p.Output())
	}
	return Result{p.cmd.String(), p.stdout.String(), p.Output(), p.cmd.ProcessState.ExitCode()}
}

// Signal sends a signal to the process and its children, unless it has exited.
func (p *Process) Signal(signal syscall.Signal) {
	if p.Running() {
		_ = syscall.Kill(-p.cmd.Process.Pid, signal) // fails only if it has just exited
	}
}

// Kill ends the process and waits for that.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Running reports whether the process has not exited.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// WaitUntil waits for a check to pass, and ends the run at once if the process dies first.
func (p *Process) WaitUntil(t T, check func() error) {
	t.Helper()
	Eventually(t, Patience, func() error {
		if !p.Running() {
			t.Fatalf("%s exited:\n%s", p.cmd, p.Output())
		}
		return check()
	})
}

// Output returns what the process has printed so far.
func (p *Process) Output() string { return p.output.String() }

var peakMemory = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// PeakMiB returns the most memory that the process has had resident.
func (p *Process) PeakMiB(t T) float64 {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	Check(t, err)
	kibibytes, err := strconv.ParseFloat(string(peakMemory.FindSubmatch(status)[1]), 64)
	Check(t, err)
	return kibibytes / 1024
}

// Result is how a command ended. Output is standard output and error together.
type Result struct {
	command        string
	Stdout, Output string
	Code           int
}

// Must ends the run unless the command succeeded.
func (r Result) Must(t T) Result {
	t.Helper()
	return r.Expect(t, 0)
}

// Expect ends the run unless the command had this exit code and printed all of these texts.
func (r Result) Expect(t T, code int, texts ...string) Result {
	t.Helper()
	if r.Code != code {
		t.Fatalf("%s: exit code %d, want %d:\n%s", r.command, r.Code, code, r.Output)
	}
	for _, text := range texts {
		if !strings.Contains(r.Output, text) {
			t.Fatalf("%s: the output lacks %q:\n%s", r.command, text, r.Output)
		}
	}
	return r
}

// Without ends the run if the command printed any of these texts.
func (r Result) Without(t T, texts ...string) Result {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(r.Output, text) {
			t.Fatalf("%s: the output has %q:\n%s", r.command, text, r.Output)
		}
	}
	return r
}

type buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
	also *buffer
}

func (b *buffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.also != nil {
		_, _ = b.also.Write(data)
	}
	return b.data.Write(data)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}

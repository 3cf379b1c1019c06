package lab

import (
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// Main runs a lab outside a test. It cleans up at the end, after a failure, and on Ctrl-C.
func Main(run func(T)) {
	p := &program{}
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	go func() {
		<-interrupted
		p.exit(130, "\nInterrupted. Cleaning up.\n")
	}()
	run(p)
	p.exit(0, "")
}

// Scope runs a part of a lab, and cleans that part up when it returns.
func Scope(t T, run func(T)) {
	inner := &scope{T: t}
	t.Cleanup(inner.clean)
	defer inner.clean()
	run(inner)
}

type scope struct {
	T
	mu       sync.Mutex
	cleanups []func()
}

func (s *scope) Cleanup(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

func (s *scope) clean() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; len(s.cleanups) > 0; s.cleanups = s.cleanups[:len(s.cleanups)-1] {
		s.cleanups[len(s.cleanups)-1]()
	}
}

type program struct {
	scope
	// exiting is never unlocked, so that failures caused by the clean-up stay quiet.
	exiting sync.Mutex
}

func (*program) Helper() {}

func (p *program) Fatalf(format string, args ...any) { p.exit(1, fmt.Sprintf(format+"\n", args...)) }

func (p *program) TempDir() string {
	dir, err := os.MkdirTemp("", "certlatch-lab-")
	Check(p, err)
	p.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (p *program) exit(code int, message string) {
	p.exiting.Lock()
	fmt.Fprint(os.Stderr, message)
	p.clean()
	os.Exit(code)
}

package lab

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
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

type program struct {
	mu       sync.Mutex
	cleanups []func()
	// exiting is never unlocked, so that failures caused by the clean-up stay quiet.
	exiting sync.Mutex
}

func (p *program) Cleanup(cleanup func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cleanups = append(p.cleanups, cleanup)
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
	p.cleanUp()
	os.Exit(code)
}

// cleanUp is the last thing that a program does, so nothing can be started after it.
func (p *program) cleanUp() {
	p.mu.Lock()
	for _, cleanup := range slices.Backward(p.cleanups) {
		cleanup()
	}
}

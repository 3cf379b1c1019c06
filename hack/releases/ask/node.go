package ask

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A kubelet or a kube-proxy changes the machine that it runs on. So every run has an argument on which the
// program exits right after it has read its feature gates.
type earlyExit struct {
	argument string
	// message is what the program then prints.
	message string
}

// earlyExit returns false for a control-plane component.
func (p Program) earlyExit() (earlyExit, bool) {
	switch name := filepath.Base(p.Path); {
	case strings.HasPrefix(name, "kubelet"):
		return earlyExit{"--config=" + filepath.Join(p.Scratch, "absent"), "failed to read kubelet config file"}, true
	case strings.HasPrefix(name, "kube-proxy"):
		return earlyExit{"--oom-score-adj=5000", "OOMScoreAdj: Invalid value"}, true
	}
	return earlyExit{}, false
}

var flagInHelp = regexp.MustCompile(`(?m)^ {2,6}(?:-\w, )?--([\w-]+)`)

// NodeFlags returns the flags of a kubelet or a kube-proxy. The hints are flags that it may have and not list.
func (p Program) NodeFlags(hints []string) ([]string, error) {
	help, err := p.run("--help")
	if err != nil {
		return nil, err
	}
	flags := captures(flagInHelp, strings.ReplaceAll(help, "_", "-"))
	if len(flags) == 0 {
		return nil, fmt.Errorf("%s listed no flags:\n%s", p.Path, help)
	}
	for _, hint := range hints {
		if slices.Contains(flags, hint) {
			continue
		}
		output, err := p.run("--"+hint+"=1", "--help")
		if err != nil {
			return nil, err
		}
		if !strings.Contains(output, "unknown flag: --"+hint) {
			flags = append(flags, hint)
		}
	}
	return sorted(flags), nil
}

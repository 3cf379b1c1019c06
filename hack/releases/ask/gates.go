package ask

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	unknownGate = regexp.MustCompile(`unrecognized feature gate: (\w+)`)
	lockedGate  = regexp.MustCompile(`cannot set feature gate (\w+) to`)
)

// tryGates sets all candidates to true and then to false, and learns from each refusal until there is none.
func (p Program) tryGates(gates []string) (accepted []string, locks map[string]bool, err error) {
	locks = map[string]bool{}
	for _, value := range []bool{true, false} {
		for {
			output, isAccepted, err := p.SetGates(settings(gates, locks, value))
			if err != nil {
				return nil, nil, err
			}
			if isAccepted {
				break
			}

			open := len(gates) - len(locks)
			unknown := captures(unknownGate, output)
			gates = slices.DeleteFunc(gates, func(gate string) bool { return slices.Contains(unknown, gate) })
			for _, gate := range captures(lockedGate, output) {
				locks[gate] = !value
			}
			if len(gates)-len(locks) == open {
				return nil, nil, fmt.Errorf("%s refused the gates for another reason:\n%s", p.Path, output)
			}
		}
	}
	return gates, locks, nil
}

// SetGates runs the program with a list such as A=true,B=false, and reports whether it got past reading that.
func (p Program) SetGates(list string) (output string, isAccepted bool, err error) {
	// A kubelet or a kube-proxy prints its version before it reads its gates.
	if exit, runsOnNodes := p.earlyExit(); runsOnNodes {
		output, err = p.run("--feature-gates=" + list)
		return output, strings.Contains(output, exit.message), err
	}
	output, err = p.run("--feature-gates="+list, "--version")
	return output, strings.Contains(output, "Kubernetes v"), err
}

// settings gives every gate the value, unless it is known to be locked.
func settings(gates []string, locks map[string]bool, value bool) string {
	var list []string
	for _, gate := range gates {
		setting, locked := locks[gate]
		if !locked {
			setting = value
		}
		list = append(list, fmt.Sprintf("%s=%t", gate, setting))
	}
	return strings.Join(list, ",")
}

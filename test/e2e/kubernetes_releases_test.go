package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/hack/releases/ask"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/test/lab"
)

// The oldest release that is supported, and the newest that is packaged.
var comparedMinors = []uint{24, 34}

func TestTheTableOfReleasesIsWhatTheComponentsAccept(t *testing.T) {
	mostlyComputes(t)
	for _, minor := range comparedMinors {
		controllerManager := ask.Program{Path: lab.Program(t, fmt.Sprint("kube-controller-manager-1.", minor)), Scratch: t.TempDir()}
		reported, err := controllerManager.GatesInMetrics()
		lab.Check(t, err)

		for _, component := range []string{kubeadmconfig.APIServer, kubeadmconfig.ControllerManager, kubeadmconfig.Scheduler} {
			name := fmt.Sprintf("%s-1.%d", component, minor)
			t.Run(name, func(t *testing.T) {
				program := ask.Program{Path: lab.Program(t, name), Scratch: t.TempDir()}
				// Each refusal costs a run, so of the gates that are gone it tries those that this release removed.
				hints := slices.Concat(reported, namesIn(component, releases.Gate, minor), namesIn(component, releases.Gate, minor-1))
				answer, err := program.Accepts(ask.Answer{Gates: hints})
				lab.Check(t, err)

				expectSameNames(t, answer.Flags, namesIn(component, releases.Flag, minor))
				expectSameNames(t, answer.Plugins, namesIn(component, releases.Plugin, minor))
				expectSameNames(t, answer.Gates, namesIn(component, releases.Gate, minor))
				locks := map[string]bool{}
				for _, gate := range releases.Entries(component, releases.Gate) {
					if gate.LockedIn(minor) {
						locks[gate.Name] = gate.LockedTo
					}
				}
				if !maps.Equal(answer.Locks, locks) {
					t.Errorf("the program locks %v\nthe table locks %v", answer.Locks, locks)
				}
			})
		}
	}
}

// Finding every lock takes a hundred runs, so that is left to make releases.
func TestTheTableOfReleasesIsWhatTheNodesProgramsAccept(t *testing.T) {
	mostlyComputes(t)
	for _, minor := range comparedMinors {
		kubeadm, err := filepath.EvalSymlinks(lab.Program(t, fmt.Sprint("kubeadm-1.", minor)))
		lab.Check(t, err)
		for _, component := range []string{kubeadmconfig.Kubelet, kubeadmconfig.KubeProxy} {
			t.Run(fmt.Sprintf("%s-1.%d", component, minor), func(t *testing.T) {
				program := ask.Program{Path: filepath.Join(filepath.Dir(kubeadm), component), Scratch: t.TempDir()}
				version, _ := program.Version()
				if !strings.HasPrefix(version, fmt.Sprintf("1.%d.", minor)) {
					t.Skip("only conda-forge's package has this program beside kubeadm")
				}
				expected := namesIn(component, releases.Flag, minor)
				flags, err := program.NodeFlags(expected)
				lab.Check(t, err)
				expectSameNames(t, flags, expected)

				var settings []string
				for _, gate := range releases.Entries(component, releases.Gate) {
					if gate.Has(minor) {
						settings = append(settings, fmt.Sprintf("%s=%t", gate.Name, gate.LockedTo))
					}
				}
				output, isAccepted, err := program.SetGates(strings.Join(settings, ","))
				lab.Check(t, err)
				if !isAccepted {
					t.Errorf("it refuses the table's gates:\n%s", output)
				}
			})
		}
	}
}

func TestKubeadmHasTheGatesAndTheEtcdOfItsRelease(t *testing.T) {
	mostlyComputes(t)
	for _, minor := range comparedMinors {
		kubeadm := func(args ...string) lab.Result {
			return lab.Command{Path: lab.Program(t, fmt.Sprint("kubeadm-1.", minor)), Args: args}.Run(t)
		}
		gates := regexp.MustCompile(`(\w+)=true\|false`).FindAllStringSubmatch(kubeadm("init", "--help").Output, -1)
		if len(gates) == 0 {
			t.Errorf("kubeadm 1.%d lists no gates", minor)
		}
		for _, gate := range gates {
			if span, known := releases.KubeadmGate(gate[1]); !known || !span.Has(minor) {
				t.Errorf("kubeadm 1.%d has %s, which is known in %+v", minor, gate[1], span)
			}
		}
		kubeadm("config", "images", "list", fmt.Sprintf("--kubernetes-version=v1.%d.0", minor)).Expect(t, 0, fmt.Sprintf("/etcd:3.%d.", releases.Etcd(minor)))
	}
}

func namesIn(component string, kind releases.Kind, minor uint) []string {
	var names []string
	for _, entry := range releases.Entries(component, kind) {
		if entry.Has(minor) {
			names = append(names, entry.Name)
		}
	}
	return names
}

func expectSameNames(t *testing.T, ofProgram, ofTable []string) {
	t.Helper()
	for _, name := range slices.Concat(ofProgram, ofTable) {
		if accepted, listed := slices.Contains(ofProgram, name), slices.Contains(ofTable, name); accepted != listed {
			t.Errorf("%s: the program has it: %t; the table has it: %t", name, accepted, listed)
		}
	}
}

package shell

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/pkg/rules"
)

func TestAShellReadsEveryWordAsItWas(t *testing.T) {
	for _, word := range []string{"plain", "", "a b", "it's", "$(id)", "`id`", "a;b", "*", "##[error]", "###vso[x]", `\`} {
		printed := "printf %s " + Quote(word)
		if got, err := exec.Command("sh", "-c", printed).Output(); string(got) != word || err != nil || strings.Contains(printed, "##") {
			t.Errorf("%s printed %q, %v", printed, got, err)
		}
	}
}

func TestEveryCommandNamesItsCluster(t *testing.T) {
	object, _ := GuardedNamed("k3s-serving")
	for want, destination := range map[string]Destination{
		" --kubeconfig /a --context 'my lab'": {Kubeconfigs: []string{"/a"}, Context: "my lab"},
		"KUBECONFIG=/a:/b ":                   {Kubeconfigs: []string{"/a", "/b"}, Context: "shop"},
	} {
		for _, command := range []string{
			destination.Fix(), destination.Annotate(object, "7", "a=b"), destination.AddToAnnotation(object, "a", "b"), destination.Patch(object, "/undo"),
		} {
			programs := strings.Count(command, "kubectl") + strings.Count(command, "certlatch")
			if strings.Count(command, want) != programs || strings.Count(command, " --context ") != programs {
				t.Errorf("%q is not on each program of: %s", want, command)
			}
		}
	}
}

func TestOnlyAGuardedObjectCanBeNamed(t *testing.T) {
	for _, ref := range rules.Guarded() {
		if object, isGuarded := GuardedNamed(ref.Name); !isGuarded || object.kind != strings.ToLower(ref.Kind) {
			t.Errorf("%v is %v", ref, object)
		}
	}
	if _, isGuarded := GuardedNamed("cluster-info"); isGuarded {
		t.Error("cluster-info is not guarded")
	}
}

package shell

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAShellReadsEveryWordAsItWas(t *testing.T) {
	for _, word := range []string{"plain", "", "a b", "it's", "$(id)", "`id`", "a;b", "*", "##[error]", "###vso[x]", `\`} {
		printed := "printf %s " + Quote(word)
		if got, err := exec.Command("sh", "-c", printed).Output(); string(got) != word || err != nil || strings.Contains(printed, "##") {
			t.Errorf("%s printed %q, %v", printed, got, err)
		}
	}
}

func TestLines(t *testing.T) {
	target := Target{Context: "my lab", Policy: "p.yaml"}
	got := target.Line(Command{"kubectl", "get", "kubectl", Syntax("|"), "kubectl", "replace"}, Command{"certlatch", "fix"}, Command{"kubeadm", "version"})
	const want = "kubectl --context 'my lab' get kubectl | kubectl --context 'my lab' replace && certlatch --context 'my lab' --policy p.yaml fix && kubeadm version"
	if got != want {
		t.Errorf("got %s", got)
	}
	if got := target.Line(Command{"true"}, Command{"rm", "/pki/aB3dE5fG7hI9jK1lM3nO5pQ7rS9tU1vW3xY5zA7b"}); got != "" {
		t.Errorf("a script with a redacted word was printed: %s", got)
	}
}

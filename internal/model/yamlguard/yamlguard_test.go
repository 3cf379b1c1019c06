package yamlguard

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v2"
)

func TestOnlyAnExpansionWithoutBoundIsRefused(t *testing.T) {
	document := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for level := 1; level <= 8; level++ {
		document += fmt.Sprintf("a%d: &a%[1]d [%s]\n", level, strings.Repeat(fmt.Sprintf("*a%d, ", level-1), 9))
		if refused := CheckAliases(document) != nil; refused != (level >= 4) {
			t.Errorf("%d levels: refused is %t", level, refused)
		}
	}
}

func TestASecondDocumentIsRefusedButNotAnEmptyOne(t *testing.T) {
	if CheckSingle("---\na: b\n---\n") != nil || CheckSingle("a: b\n---\nc: d\n") == nil {
		t.Error("want the first accepted, and the second refused")
	}
}

func TestATabIsASlipOnlyWhereItBreaksTheText(t *testing.T) {
	if err := CheckSingle("a:\n\tb: c\n"); err == nil || !strings.Contains(err.Error(), "line 2: it is indented with a tab") {
		t.Error(err)
	}
	if err := CheckSingle("a: |\n    b\n    \tc\n"); err != nil {
		t.Error(err)
	}
}

func TestACauseQuotesNoValue(t *testing.T) {
	for _, document := range []string{"a: !!int hunter2", "? [hunter2]\n: a"} {
		var into map[any]any
		if cause := Cause(yaml.Unmarshal([]byte(document), &into)); cause == "" || strings.Contains(cause, "hunter") {
			t.Errorf("%s: %s", document, cause)
		}
	}
}

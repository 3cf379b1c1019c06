package rules_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

// operating matches an order to do what only upstream's tools should do. "Do not ..." is no such order.
var operating = regexp.MustCompile(`(?:^|[.:;] )(?:(?:First|Then|Now) )?` +
	`(?:Sign|Re-sign|Renew|Copy|Restart|Upload|Delete|Restore|Upgrade|Join|Reset|Defragment|Label|Patch|Rotate|Drain|Replace|Bring|Finish)\b[^:]|` +
	`(?:\b[Tt]hen|\b[Ff]irst|\bonce you) (?:sign|renew|copy|restart|upload|delete|restore|upgrade|bring)\b|` +
	`(?:^|[^t] )[Rr]un:? (?:sudo )?(?:kubeadm|kubectl|etcdctl|systemctl|k3s|rke2)\b|docs/\w+\.md`)

func TestThePatternTellsAnOrderFromAFact(t *testing.T) {
	for sentence, isOrder := range map[string]bool{
		"It changed. Restart the API server.": true, "Then restart it.": true, "Run: kubeadm certs renew all": true, "See docs/runbooks.md.": true,
		"Do not restart it.": false, "Do not run kubeadm upgrade node yet.": false, "A restart may lose a key.": false, "Run certlatch preflight.": false,
	} {
		if operating.MatchString(sentence) != isOrder {
			t.Errorf("%q: want %t", sentence, isOrder)
		}
	}
}

func TestNoFindingTellsAnyoneToChangeANode(t *testing.T) {
	for _, e := range allExamples() {
		for _, finding := range e.failing.Worded() {
			if order := operating.FindString(finding.Message); order != "" {
				t.Errorf("%q in: %s", order, finding)
			}
		}
	}
}

// The examples draw only some of each rule's sentences, so this reads all that the source has, but for the rules' pages.
func TestNoSentenceInTheSourceTellsAnyoneToChangeANode(t *testing.T) {
	sentences := 0
	check := func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return err
		}
		ast.Inspect(fixture.Must(parser.ParseFile(token.NewFileSet(), file, nil, 0)), func(n ast.Node) bool {
			if pair, isPair := n.(*ast.KeyValueExpr); isPair && fmt.Sprint(pair.Key) == "Doc" {
				return false
			}
			if literal, isLiteral := n.(*ast.BasicLit); isLiteral && literal.Kind == token.STRING && strings.Contains(literal.Value, " ") {
				sentences++
				sentence := strings.TrimSpace(fixture.Must(strconv.Unquote(literal.Value)))
				// The headline of the answer names the upgrade, and asks for none.
				if operating.MatchString(sentence) && sentence != "Upgrade to" && sentence != "Upgrade from" {
					t.Errorf("%s: %s", file, sentence)
				}
			}
			return true
		})
		return nil
	}
	for _, dir := range []string{".", "../../internal", "../../cmd"} {
		if err := filepath.WalkDir(dir, check); err != nil {
			t.Fatal(err)
		}
	}
	if sentences < 500 {
		t.Errorf("only %d sentences were read", sentences)
	}
}

func TestAFindingThatSaysThatTheUpgradeWouldFailDeniesIt(t *testing.T) {
	fails := regexp.MustCompile(`upgrade( and the next join| or a join)? would fail|refuse to (join or )?upgrade`)
	for _, e := range allExamples() {
		for _, r := range e.failing {
			if fails.MatchString(r.Problem) && r.Level != rule.Deny && !r.Consequence.BlocksUpgrade() {
				t.Errorf("it only warns: %s", r.Worded())
			}
		}
	}
}

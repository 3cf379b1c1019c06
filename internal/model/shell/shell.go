// Package shell keeps a command as a list of words, and is the one place that prints it.
package shell

import (
	"regexp"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
)

// Command is a program and its arguments. Each is a string, which gets quoted, or Syntax.
type Command []any

// Syntax is for the shell to read, and is printed as it is. It never holds a value from outside.
type Syntax string

// Script is commands that each run only if the one before has succeeded.
type Script []Command

// Target points printed commands at what the user pointed certlatch at. Any field may be empty.
type Target struct{ Kubeconfig, Context, Policy string }

// Lines prints a script as one chain. It prints nothing if a word would be redacted, because that is another command.
func (t Target) Lines(script Script) []string {
	var lines []string
	for i, command := range script {
		var words []string
		for j, word := range command {
			literal, isLiteral := word.(string)
			switch {
			case !isLiteral:
				words = append(words, string(word.(Syntax)))
			case text.Line(literal) != literal:
				return nil
			default:
				words = append(words, Quote(literal))
			}
			if j == 0 || command[j-1] == Syntax("|") {
				words[j] += t.FlagsFor(literal)
			}
		}
		if i < len(script)-1 {
			words = append(words, "&&")
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

// Line is Lines on one line.
func (t Target) Line(script ...Command) string { return strings.Join(t.Lines(script), " ") }

// FlagsFor returns those that a program takes, with a space in front.
func (t Target) FlagsFor(program string) (flags string) {
	for _, flag := range [][2]string{{"--kubeconfig", t.Kubeconfig}, {"--context", t.Context}, {"--policy", t.Policy}} {
		if flag[1] != "" && (program == "certlatch" || program == "kubectl" && flag[0] != "--policy") {
			flags += " " + flag[0] + " " + Quote(flag[1])
		}
	}
	return flags
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_@%+=:,./-]+$`)

// Quote returns a value as one word. Empty quotes break up what a CI runner would take for a command, and change nothing.
func Quote(value string) string {
	if plainWord.MatchString(value) {
		return value
	}
	return "'" + text.Printable(strings.NewReplacer("'", `'\''`, "#", "#''").Replace(value)) + "'"
}

package kubeadmconfig

import (
	"slices"
	"strings"
)

// parsePlain is a shortcut for the YAML that kubeadm writes: nested blocks of simple values. The
// general parser takes half of a request's time on that. For anything else, and for any fault,
// the result is nil and the general parser decides. FuzzPlainAgreesWithYAML holds the two together.
func parsePlain(document string) mapping {
	if strings.ContainsFunc(document, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' }) {
		return nil
	}
	p := plainParser{rest: document, ok: true}
	p.advance()
	if root := p.mapping(0); p.ok && p.indent == endOfText {
		return root
	}
	return nil
}

const (
	endOfText = -1
	// These bound the recursion, and stay within the general parser's limit on a key.
	maxPlainIndent, maxPlainKey = 40, 200
)

// plainParser stands on one line, whose text starts in the column indent.
type plainParser struct {
	line, rest string
	indent     int
	ok         bool
}

func (p *plainParser) advance() {
	if p.rest == "" {
		p.indent, p.line = endOfText, ""
		return
	}
	whole, rest, _ := strings.Cut(p.rest, "\n")
	p.line, p.rest = strings.TrimLeft(whole, " "), rest
	p.indent = len(whole) - len(p.line)
	p.ok = p.ok && p.indent <= maxPlainIndent
}

func (p *plainParser) atItem() bool { return strings.HasPrefix(p.line, "- ") }

func (p *plainParser) mapping(indent int) map[any]any {
	entries := map[any]any{}
	for p.ok && p.indent == indent {
		key, value, inline := strings.Cut(p.line, ": ")
		opensBlock := !inline && strings.HasSuffix(key, ":")
		if opensBlock {
			key = key[:len(key)-1]
		}
		_, repeated := entries[key]
		if p.ok = (inline || opensBlock) && !repeated && len(key) <= maxPlainKey && isPlainString(key); !p.ok {
			break
		}

		switch p.advance(); {
		case inline:
			entries[key] = p.scalar(value)
		case p.indent >= indent && p.atItem():
			entries[key] = p.list(p.indent)
		case p.indent > indent:
			entries[key] = p.mapping(p.indent)
		default:
			entries[key] = nil
		}
	}
	p.ok = p.ok && len(entries) > 0
	return entries
}

func (p *plainParser) list(indent int) []any {
	var items []any
	for p.ok && p.indent == indent && p.atItem() {
		p.line, p.indent = p.line[2:], indent+2
		if strings.Contains(p.line, ": ") {
			items = append(items, p.mapping(p.indent))
		} else {
			items = append(items, p.scalar(p.line))
			p.advance()
		}
	}
	return items
}

func (p *plainParser) scalar(value string) any {
	switch {
	case isPlainString(value):
		return value
	case value == "true", value == "false":
		return value == "true"
	case value == "{}":
		return map[any]any{}
	case len(value) >= 2 && (value[0] == '"' || value[0] == '\'') && value[len(value)-1] == value[0]:
		if quoted := value[1 : len(value)-1]; !strings.ContainsAny(quoted, `"'\`) {
			return quoted
		}
	}
	p.ok = false
	return nil
}

var notStrings = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}

// isPlainString is true only for an unquoted value that is certain to be a string.
func isPlainString(value string) bool {
	if value == "" || strings.ContainsRune(value, ' ') || value[len(value)-1] == ':' {
		return false
	}
	switch first := value[0]; {
	case 'a' <= first && first <= 'z', 'A' <= first && first <= 'Z', first == '/':
		return len(value) > len("false") || !slices.Contains(notStrings, strings.ToLower(value))
	case '0' <= first && first <= '9':
		// An address, a subnet or a duration, but no number.
		return strings.Count(value, ".") > 1 || strings.ContainsAny(value, "/hms")
	}
	return false
}

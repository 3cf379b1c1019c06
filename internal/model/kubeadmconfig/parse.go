package kubeadmconfig

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	// kubeadm's parser. Later versions read "yes", merge keys and duplicates differently.
	"go.yaml.in/yaml/v2"

	"github.com/certlatch/certlatch/internal/model/yamlguard"
	"github.com/certlatch/certlatch/internal/text"
)

// MaxBytes bounds the parser's memory, which can reach 200 times its input.
// A large kubespray configuration has under 10 KiB.
const MaxBytes = 128 << 10

// parse returns the first document, or nil after recording why there is none.
func (c *Config) parse(document string) mapping {
	if len(document) > MaxBytes {
		detail := fmt.Sprintf("The text is over %d KiB, so certlatch did not check it.", MaxBytes>>10)
		c.leaveUnchecked(Key, strconv.Itoa(len(document)), detail, "Shorten it: a large configuration has under 10 KiB.")
		return nil
	}
	if strings.HasPrefix(strings.TrimSpace(document), "{") {
		if !json.Valid([]byte(document)) {
			c.fail(Key, "json", "The text starts with { and so is read as JSON, but is not valid JSON.", "Correct the syntax.")
			return nil
		}
		// The one escape that JSON has and this parser lacks.
		document = strings.NewReplacer(`\\`, `\\`, `\/`, `/`).Replace(document)
	}

	first, err := c.firstDocument(document)
	switch {
	case errors.Is(err, io.EOF), err == nil && first == nil:
		c.fail(Key, "empty", "The text is empty.", "Write the whole ClusterConfiguration here.")
	case err != nil:
		c.failSyntax(document, err)
	case asMapping(first) == nil:
		c.fail(Key, "scalar", "The text is "+typeOf(first).words+", not a mapping.", "Write the whole ClusterConfiguration here.")
	default:
		return asMapping(first)
	}
	return nil
}

func (c *Config) firstDocument(document string) (any, error) {
	if err := yamlguard.CheckAliases(document); err != nil {
		return nil, err
	}
	var first any
	decoder := yaml.NewDecoder(strings.NewReader(document))
	decoder.SetStrict(true)
	err := decoder.Decode(&first)

	// Strict decoding objects only to a repeated key, so the usual text is parsed once.
	if _, repeated := errors.AsType[*yaml.TypeError](err); repeated {
		var ordered yaml.MapSlice
		if yaml.Unmarshal([]byte(document), &ordered) == nil {
			c.findDuplicates("", ordered)
		}
		first = nil
		err = yaml.Unmarshal([]byte(document), &first)
	}
	if err == nil && hasMoreContent(decoder) {
		c.ignore(Key, "document", "kubeadm reads the first YAML document only.", "Merge the others into it, or remove them.")
	}
	return first, err
}

func hasMoreContent(decoder *yaml.Decoder) bool {
	for {
		var next undecoded
		err := decoder.Decode(&next)
		if err != nil || next {
			return !errors.Is(err, io.EOF)
		}
	}
}

// undecoded notes that a document has content, without expanding it.
type undecoded bool

func (u *undecoded) UnmarshalYAML(func(any) error) error {
	*u = true
	return nil
}

func (c *Config) findDuplicates(field string, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			c.findDuplicates(field, item)
		}
	case yaml.MapSlice:
		seen := map[string]int{}
		for _, item := range value {
			key := scalar(item.Key)
			child := text.Clip(join(field, key), maxFieldBytes)
			seen[key]++
			if seen[key] == 2 {
				c.ignore(child, "duplicate", "The key is repeated, and kubeadm uses the last one only.", "Keep one.")
			}
			c.findDuplicates(child, item.Value)
		}
	}
}

const maxFieldBytes = 300

var lineNumber = regexp.MustCompile(`line (\d+): `)

// failSyntax identifies the fault by the text of its line, so that it stays the same when lines move.
// Where the parser names no line, the whole text stands in.
func (c *Config) failSyntax(document string, err error) {
	cause := yamlguard.Cause(err)
	faulty, former, line := document, cause, 0
	if match := lineNumber.FindStringSubmatch(cause); match != nil {
		former = strings.Replace(cause, match[0], "", 1)
		lines := strings.Split(document, "\n")
		line, _ = strconv.Atoi(match[1])
		if line >= 1 && line <= len(lines) {
			faulty = lines[line-1]
			former += faulty
		}
	}
	if at, slip := yamlguard.Slip(document); at > 0 {
		line, cause = at, fmt.Sprintf("line %d: %s", at, slip)
	}
	// The line may be part of a key, so only its sum is kept.
	c.Fatal = append(c.Fatal, Problem{
		Field: Key, Value: fmt.Sprintf("%x", sha256.Sum256([]byte(faulty))), FormerValue: text.AsFormerlyRead(former),
		Detail: "The text is not valid YAML (" + cause + ").", Advice: "Correct the syntax.", Line: line,
	})
}

func scalar(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	return fmt.Sprint(value)
}

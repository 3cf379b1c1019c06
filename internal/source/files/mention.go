package files

import (
	"bytes"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// keywords are in every text that is worth parsing. The first fits Cluster API's spelling too.
var keywords = []string{"lusterConfiguration", "kubeadm.k8s.io/", "kubeadm-config", "k3s-serving", "rke2-serving"}

func hasKeyword(text []byte) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return bytes.Contains(text, []byte(keyword)) })
}

// sieve looks for the keywords in files of any size, with one buffer for all of them.
type sieve [64 << 10]byte

// overlap is longer than any keyword, so that the end of a block cuts none in two.
const overlap = 64

func (s *sieve) hasKeyword(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, errors.Unwrap(err)
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	for kept := 0; ; kept = copy(s[:], s[len(s)-overlap:]) {
		n, err := io.ReadFull(decoded, s[kept:])
		switch {
		case hasKeyword(s[:kept+n]):
			return true, nil
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return false, nil
		case err != nil:
			return false, errors.Unwrap(err)
		}
	}
}

// These tell a text that does not parse but matters from one that only talks about kubeadm.
var (
	startsConfiguration = regexp.MustCompile(strings.Join([]string{
		`kind\\?["']? *[:=] *\\?["']?ClusterConfiguration\b`,
		`\b[cC]lusterConfiguration["']? *[:=]\s*($|[|>{"'#$&])`,
		`path["']?: .*/clusterConfiguration\b`,
	}, "|"))
	namesGuarded = regexp.MustCompile(`\bname["']? *[:=] *["']?(kubeadm-config|k3s-serving|rke2-serving)["']?\s*($|[,}#])`)
)

// mentions reports whether a line that is no comment matches one of the patterns.
func mentions(text []byte, patterns ...*regexp.Regexp) bool {
	for line := range bytes.Lines(text) {
		if !hasKeyword(line) || bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
			continue
		}
		if slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.Match(line) }) {
			return true
		}
	}
	return false
}

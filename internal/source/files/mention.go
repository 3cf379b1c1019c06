package files

import (
	"bytes"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

// keywords are in every text that is worth parsing. The first fits Cluster API's spelling too.
var keywords = []string{"lusterConfiguration", "kubeadm.k8s.io/", "kubeadm-config", "k3s-serving", "rke2-serving"}

// With a zero between their letters, the keywords match UTF-16 in either byte order.
var keywordsInUTF8, keywordsInUTF16 = spell(""), spell("\x00")

func spell(between string) [][]byte {
	var spelt [][]byte
	for _, keyword := range keywords {
		spelt = append(spelt, []byte(strings.Join(strings.Split(keyword, ""), between)))
	}
	return spelt
}

func hasKeyword(text []byte) bool {
	isIn := func(keyword []byte) bool { return bytes.Contains(text, keyword) }
	return slices.ContainsFunc(keywordsInUTF8, isIn) || bytes.IndexByte(text, 0) >= 0 && slices.ContainsFunc(keywordsInUTF16, isIn)
}

// sieve looks for the keywords in files of any size, with one buffer for all of them.
type sieve [64 << 10]byte

// overlap is longer than any keyword in UTF-16, so that the end of a block cuts none in two.
const overlap = 64

func (s *sieve) hasKeyword(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, errors.Unwrap(err)
	}
	defer file.Close()
	for kept := 0; ; kept = copy(s[:], s[len(s)-overlap:]) {
		n, err := io.ReadFull(file, s[kept:])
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

package files

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/certlatch/certlatch/internal/text"
)

// keywords are in every text that is worth parsing. There are few, because each costs a pass over every file.
var keywords = []string{
	"lusterConfiguration", "luster_configuration", "kubeadm", "k3s-serving", "rke2-serving", "kind.x-k8s.io/",
	"kube-apiserver-arg", "kube-controller-manager-arg", "kube-scheduler-arg", "tls-san", "extra_server_args",
	"k3s_version", "k3s_release_version", "rke2_",
	"kube_version", "_feature_gates", "kube_api", "kube_etcd_", "kube_service_addresses", "kube_pods_subnet", "_in_ssl_keys",
}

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

// readRelated reads a file. Of one that is too large to parse, such as a rendered chart, it keeps the documents
// with a keyword, each in its line.
func readRelated(path string, stdin io.Reader) ([]byte, error) {
	data, err := readBytes(path, stdin, maxStreamBytes)
	if err != nil || len(data) <= MaxBytes {
		return data, err
	}
	if data, err = text.Decode(data); err != nil {
		return nil, tooLarge(MaxBytes)
	}
	const separator = "\n---"
	var kept []byte
	size := 0
	for document := range bytes.SplitSeq(data, []byte(separator)) {
		if hasKeyword(document) {
			size += len(document)
		} else {
			document = bytes.Repeat([]byte("\n"), bytes.Count(document, []byte("\n")))
		}
		if size += len(separator); size > MaxBytes {
			return nil, tooLarge(MaxBytes)
		}
		kept = append(append(kept, document...), separator...)
	}
	return kept, nil
}

// These tell a text that does not parse but matters from one that only talks about kubeadm.
var (
	startsConfiguration = regexp.MustCompile(strings.Join([]string{
		`kind\\?["']? *[:=][\s\x{a0}]*\\?["']?ClusterConfiguration\b`,
		`^\s*(` + strings.Join(slices.Concat(slices.Collect(maps.Keys(kubespray)), slices.Collect(maps.Keys(k3s))), "|") + `)\+?:`,
		`\b[cC]lusterConfiguration["']? *[:=]\s*($|[|>{"'#$&])`,
		`path["']?: .*/clusterConfiguration\b`,
	}, "|"))
	namesKubeadm = regexp.MustCompile(`(?im)^\s*["']?apiVersion["']?:.*kubeadm`)
	namesGuarded = regexp.MustCompile(`\bname["']? *[:=] *["']?(kubeadm-config|k3s-serving|rke2-serving)["']?\s*($|[,}#])`)
)

func isConfiguration(text []byte) bool { return mentions(text, startsConfiguration) }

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

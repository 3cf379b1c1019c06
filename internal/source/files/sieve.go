package files

import (
	"bytes"
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/certlatch/certlatch/internal/text"
)

// A text is worth parsing only if it has one of the keywords.
var keywords = []string{
	"lusterConfiguration", "luster_configuration", "kubeadm", "k3s-serving", "rke2-serving", "kind.x-k8s.io/",
	"kube-apiserver-arg", "kube-controller-manager-arg", "kube-controller-arg", "kube-scheduler-arg", "kubelet-arg",
	"kube-proxy-arg", "tls-san", "extra_server_args", "extra_agent_args", "k3s_version", "k3s_release_version", "rke2_", "cis-1.",
	"cluster-cidr", "service-cidr", "cluster-dns", "cluster-domain", "flannel-backend", "egress-selector", "secrets-encryption",
	"kube_version", "_feature_gates", "kube_api", "kube_etcd_", "kube_service_addresses", "kube_pods_subnet", "_in_ssl_keys",
}

// A keyword is compared only where its first three bytes may stand. That saves a pass over every file for each one.
var mayStartKeyword = func() (starts [1 << 16]bool) {
	for _, keyword := range keywords {
		starts[hashOfStart([]byte(keyword))] = true
	}
	return starts
}()

func hashOfStart(text []byte) uint16 {
	return uint16(text[0])<<10 ^ uint16(text[1])<<5 ^ uint16(text[2])
}

func hasKeyword(text []byte) bool {
	for ; len(text) >= 3; text = text[1:] {
		if !mayStartKeyword[hashOfStart(text)] {
			continue
		}
		for _, keyword := range keywords {
			if keyword[0] == text[0] && bytes.HasPrefix(text, []byte(keyword)) {
				return true
			}
		}
	}
	return false
}

// sieve looks for the keywords in files of any size, with the same buffers for all of them.
type sieve struct {
	block [64 << 10]byte
	// text has room for a block of UTF-16 as UTF-8, after the end of the one before.
	text [128 << 10]byte
}

// overlap is longer than any keyword, so that the end of a block cuts none in two.
const overlap = 64

func (s *sieve) hasKeyword(path string) (bool, error) {
	// Without this flag Go sets and clears it for each file, which is a fifth of the time.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false, errors.Unwrap(err)
	}
	defer file.Close()
	decoder := unicode.BOMOverride(transform.Nop)
	for kept := 0; ; {
		n, err := io.ReadFull(file, s.block[:])
		// A character that the block cuts in two is in no keyword.
		n, _, _ = decoder.Transform(s.text[kept:], s.block[:n], true)
		text := s.text[:kept+n]
		switch {
		case hasKeyword(text):
			return true, nil
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return false, nil
		case err != nil:
			return false, errors.Unwrap(err)
		}
		kept = copy(s.text[:], text[max(len(text)-overlap, 0):])
	}
}

// readRelated reads a file. Of one that is too large to parse, such as a rendered chart, it keeps the documents
// with a keyword, each in its line.
func readRelated(path string, stdin io.Reader) ([]byte, error) {
	data, err := readBytes(path, stdin, maxStreamBytes)
	if err != nil || len(data) <= MaxBytes {
		return data, err
	}
	data, err = text.Decode(data)
	if err != nil {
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
		size += len(separator)
		if size > MaxBytes {
			return nil, tooLarge(MaxBytes)
		}
		kept = append(append(kept, document...), separator...)
	}
	return kept, nil
}

package files

import (
	"bytes"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// These patterns tell a line that sets something from one that only talks about kubeadm or k3s.
var (
	startsConfiguration = regexp.MustCompile(strings.Join([]string{
		`kind\\?["']? *[:=][\s\x{a0}]*\\?["']?ClusterConfiguration\b`,
		`\b[cC]lusterConfiguration["']? *[:=]\s*($|[|>{"'#$&])`,
	}, "|"))
	setsSomething = regexp.MustCompile(strings.Join([]string{
		startsConfiguration.String(),
		`path["']?: .*/clusterConfiguration\b`,
		`apiVersion\\?["']? *[:=][\s\x{a0}]*\\?["']?kind\.x-k8s\.io/`,
		// An installer's key in YAML, JSON, HCL or an INI file.
		`(^|[^\w-])(` + anyKeyOf(kubespray) + `|` + anyKeyOf(k3sKeys) + `)\+?\\?["']?[\s\x{a0}]*(:|=$|=[^=])`,
		`--(` + anyKeyOf(k3sKeys) + `)\b`,
		`^(cluster|service)-cidr:`,
		`(?i:profile)\\?["']?[ :=]+\\?["']?cis-1\.\d`,
	}, "|"))
	namesKubeadm = regexp.MustCompile(`(?im)^\s*["']?apiVersion["']?:.*kubeadm`)
	namesGuarded = regexp.MustCompile(`\bname["']? *[:=] *["']?(kubeadm-config|k3s-serving|rke2-serving)["']?\s*($|[,}#])`)
)

func anyKeyOf[V any](keys map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(keys)), "|")
}

// hasConfiguration reports whether a ClusterConfiguration starts in a text.
func hasConfiguration(text []byte) bool { return mentions(text, startsConfiguration) }

// mentionsSetting reports whether a text sets anything that certlatch knows. A file with such a text
// must be judged, be an error, or be named as not checked.
func mentionsSetting(text []byte) bool { return mentions(text, setsSomething) }

// mentions reports whether a line that is not a comment matches the pattern.
func mentions(text []byte, pattern *regexp.Regexp) bool {
	for line := range linesWithKeyword(text) {
		if pattern.Match(line) {
			return true
		}
	}
	return false
}

// linesWithKeyword leaves out comment lines. As in YAML, a carriage return ends a line too.
func linesWithKeyword(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
			isComment := bytes.HasPrefix(bytes.TrimSpace(line), []byte("#"))
			if !isComment && hasKeyword(line) && !yield(line) {
				return
			}
		}
	}
}

// dropsSetting reports whether the document's text has a setting that is missing from what the parser made of it.
func (d *document) dropsSetting() bool {
	missing := slices.DeleteFunc(slices.Clone(keywords), func(keyword string) bool {
		return !bytes.Contains(d.text, []byte(keyword)) || bytes.Contains(d.json, []byte(keyword))
	})
	if len(missing) == 0 {
		return false
	}
	for line := range linesWithKeyword(d.text) {
		line, _, _ = bytes.Cut(line, []byte(" #"))
		isMissing := slices.ContainsFunc(missing, func(keyword string) bool { return bytes.Contains(line, []byte(keyword)) })
		if isMissing && (setsSomething.Match(line) || namesGuarded.Match(line)) {
			return true
		}
	}
	return false
}

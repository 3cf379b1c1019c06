package serving

import (
	"maps"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// mixedVersions lists the servers by version, or is empty if all agree. Whole strings are compared,
// because +rke2r2 can bring another library than +rke2r1.
func mixedVersions(known facts.Facts) string {
	byVersion := map[string][]string{}
	for _, node := range known.Servers() {
		if node.Version != "" {
			byVersion[node.Version] = append(byVersion[node.Version], node.Name)
		}
	}
	if len(byVersion) < 2 {
		return ""
	}
	var groups []string
	for _, version := range slices.Sorted(maps.Keys(byVersion)) {
		groups = append(groups, text.List(byVersion[version])+" on "+text.Show(version))
	}
	return text.Clip(strings.Join(groups, "; "), 400)
}

// describeWriter opens a sentence about whoever makes this write.
func describeWriter(env rule.Env) string {
	switch {
	case env.Writer == "":
		return "This write"
	case !rule.IsServer(env.Writer):
		return "A write by " + text.Show(env.Writer)
	}
	server := describeServer(env.Writer, env.Facts)
	return strings.ToUpper(server[:1]) + server[1:]
}

// describeServer names the server behind a field manager, with its version if its Node shows one.
func describeServer(manager string, known facts.Facts) string {
	_, name, hasName := strings.Cut(manager, "@")
	if !hasName {
		return "a server"
	}
	for _, node := range known.Servers() {
		if node.Name == known.NodeAt(name) && node.Version != "" {
			return "server " + text.Show(name) + " (" + text.Show(node.Version) + ")"
		}
	}
	return "server " + text.Show(name)
}

// versionNote is a sentence, with a space in front, if the servers' versions differ.
func versionNote(known facts.Facts) string {
	if mixed := mixedVersions(known); mixed != "" {
		return " The servers' versions differ: " + mixed + "."
	}
	return ""
}

package kubeadmconfig

import (
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
)

// replacedByFile lists the flags that name a configuration file, each with the prefixes of the flags that the file
// replaces. The API server refuses those beside it, even if they are empty.
var replacedByFile = []struct {
	flag     string
	prefixes []string
}{
	{"authentication-config", []string{"oidc-"}},
	{"authorization-config", []string{"authorization-mode", "authorization-webhook-"}},
}

const signerFlag = "service-account-signing-endpoint"

// kubeadm sets these unless an argument does.
var tokenKeyFlags = []string{"service-account-key-file", "service-account-signing-key-file"}

// ClashingArguments returns the API server's arguments that it refuses together with others.
func (c *Config) ClashingArguments() []Problem {
	var problems []Problem
	refuse := func(flag string, others []string, advice string) {
		arg, _ := c.APIServer.Last(flag)
		if arg.Value != "" && len(others) > 0 {
			detail := "it refuses " + flag + " together with " + text.List(others) + "."
			problems = append(problems, newProblem(arg.Field, arg.Value, detail, advice))
		}
	}
	for _, file := range replacedByFile {
		var others []string
		for _, arg := range c.APIServer {
			if slices.ContainsFunc(file.prefixes, func(prefix string) bool { return strings.HasPrefix(arg.Name, prefix) }) {
				others = append(others, text.Show(arg.Name))
			}
		}
		refuse(file.flag, others, "Keep either the file or the other arguments.")
	}
	refuse(signerFlag, slices.DeleteFunc(slices.Clone(tokenKeyFlags), func(flag string) bool {
		arg, given := c.APIServer.Last(flag)
		return given && arg.Value == ""
	}), `kubeadm sets both key files, unless an argument gives each the value "".`)
	return problems
}

// ClashesWith returns the fields that can clash with this one by being absent.
func ClashesWith(field string) (settings []Setting) {
	if section, isSigner := strings.CutSuffix(field, signerFlag); isSigner {
		for _, flag := range tokenKeyFlags {
			settings = append(settings, Setting{Field: section + flag})
		}
	}
	return settings
}

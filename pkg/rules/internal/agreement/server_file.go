package agreement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/certlatch/certlatch/internal/model/flags"
	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// ServerFile is what a file sets for a k3s or RKE2 server.
type ServerFile struct {
	Options flags.Flags
	// IsWhole is true if an option that the file lacks has its default.
	IsWhole bool
}

// OnServerFiles returns the part of server-settings-differ that compares a file with the servers that run.
func OnServerFiles() []rule.Rule[*ServerFile] {
	return []rule.Rule[*ServerFile]{{Info: serverSettingsDiffer.Info, State: (*ServerFile).differences}}
}

func (f *ServerFile) differences(env rule.Env) []rule.Finding {
	servers := where(env.Facts.Servers(), func(server facts.Server) bool { return server.Settings != nil })
	if len(servers) == 0 || len(f.Options) == 0 {
		return nil
	}
	settings := servers[0].SettingsWith(f.Options)
	var findings []rule.Finding
	for _, option := range slices.Sorted(maps.Keys(settings)) {
		groups := groupBySetting(servers, option)
		// Where the servers disagree, the file may be the repair.
		agrees := slices.ContainsFunc(groups, func(group []facts.Server) bool {
			return group[0].Settings[option] == settings[option]
		})
		if !f.settles(option) || len(groups) == 0 || agrees {
			continue
		}
		inFile := "It is " + text.Show(settings[option]) + " here"
		if f.Options[option] == nil {
			inFile = "This file leaves it at the default"
		}
		findings = append(findings, rule.Finding{
			Level: rule.Warn, Field: option, Value: settings[option], Consequence: rule.StopsJoin,
			Problem: fmt.Sprintf("%s, but it is %s on %s. With embedded etcd, a server with this file could not join.",
				inFile, text.Show(cmp.Or(groups[0][0].Settings[option], "unset")), text.List(namesOf(groups[0]))),
			Plans: remedy.FirstOf(remedy.UseServersValue),
		})
	}
	return findings
}

// settles reports whether the file tells which value an option has.
func (f *ServerFile) settles(option string) bool {
	if f.Options[option] == nil {
		return f.IsWhole && (option == "cluster-cidr" || option == "service-cidr")
	}
	return !slices.Contains(f.Options[option], placeholder.Unknown)
}

package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/pkg/rules"
)

func rulesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rules [ID]",
		Short: "List the rules, or explain one",
		Example: `  certlatch rules
  certlatch rules etcd-cert-node-specific`,
		Args: cobra.MaximumNArgs(1),
	}
	all := rules.All()
	var completions []cobra.Completion
	for _, info := range all {
		completions = append(completions, cobra.CompletionWithDesc(info.ID, info.Summary))
	}
	cmd.ValidArgsFunction = cobra.FixedCompletions(completions, cobra.ShellCompDirectiveNoFileComp)
	format := choiceFlag(cmd, "output", "o", "text", "output format", "text", "json")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		value, description := any(all), output.Catalogue()
		if len(args) == 1 {
			info, known := rules.Lookup(args[0])
			if !known {
				return fmt.Errorf("there is no rule %q; certlatch rules lists them", args[0])
			}
			value, description = info, output.Explain(info)
		}
		if format.value == "json" {
			return output.Encode(cmd.OutOrStdout(), value)
		}
		_, err := io.WriteString(cmd.OutOrStdout(), description)
		return err
	}
	return cmd
}

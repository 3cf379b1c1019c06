package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/pkg/rules"
)

const exitStatusHelp = "\n\nExit status: 0 if nothing is denied, 1 if something is, 2 if it could not run."

const upgradeHelp = "\nWith --to: 0 if there is no known blocker, 1 if the upgrade is blocked, 2 if certlatch cannot tell."

// choice is a flag with a fixed set of values.
type choice struct {
	value   string
	allowed []string
}

func choiceFlag(cmd *cobra.Command, name, shorthand, initial, usage string, allowed ...string) *choice {
	c := &choice{initial, allowed}
	cmd.Flags().VarP(c, name, shorthand, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
	return c
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("must be %s", strings.Join(c.allowed, " or "))
	}
	c.value = value
	return nil
}

// judging holds the flags that check, scan and preflight share.
type judging struct {
	policyFile     string
	format, failOn *choice
}

func judgingFlags(cmd *cobra.Command, moreFormats ...string) *judging {
	j := &judging{
		format: choiceFlag(cmd, "output", "o", "text", "output format", append([]string{"text", "json"}, moreFormats...)...),
		failOn: choiceFlag(cmd, "fail-on", "", "deny", "the mildest finding that gives exit status 1", "deny", "warn"),
	}
	cmd.Flags().StringVar(&j.policyFile, "policy", "", "policy `file`; its mode is ignored")
	return j
}

func (j *judging) policy(cmd *cobra.Command) (rules.Policy, error) {
	policy, err := loadPolicy(cmd, j.policyFile)
	policy.Mode = rules.Enforce
	return policy, err
}

// finish prints the report, and returns errFindings if it should fail the command.
func (j *judging) finish(cmd *cobra.Command, r output.Outcome) error {
	printers := map[string]func(io.Writer, output.Outcome) error{"text": output.Text, "json": output.JSON, "sarif": output.SARIF, "github": output.GitHub}
	if err := printers[j.format.value](cmd.OutOrStdout(), r); err != nil {
		return err
	}
	return j.failure(r.Action())
}

func (j *judging) failure(action rules.Action) error {
	if action == rules.Deny || string(action) == j.failOn.value {
		return errFindings
	}
	return nil
}

func loadPolicy(cmd *cobra.Command, file string) (rules.Policy, error) {
	if file == "" {
		return rules.DefaultPolicy(), nil
	}
	var policy rules.Policy
	data, err := files.ReadText(file, cmd.InOrStdin())
	if err == nil {
		policy, err = rules.ParsePolicy(data)
	}
	if err != nil {
		return policy, fmt.Errorf("policy %s: %w", file, err)
	}
	return policy, nil
}

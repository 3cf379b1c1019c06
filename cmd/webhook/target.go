package main

import (
	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

// target is the flag --to. A malformed one is refused before anything is read.
type target string

func (t *target) addFlag(cmd *cobra.Command) {
	cmd.Flags().Var(t, "to", "say what is known to block the upgrade to this `release`: next, or a version such as 1.34")
}

func (t *target) Set(to string) error {
	if _, err := kubeadmconfig.Target(to, ""); err != nil && to != "next" {
		return err
	}
	*t = target(to)
	return nil
}

func (t *target) String() string { return string(*t) }

func (*target) Type() string { return "release" }

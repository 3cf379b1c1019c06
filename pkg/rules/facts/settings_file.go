package facts

import (
	"strings"

	"github.com/certlatch/certlatch/internal/model/flags"
)

// SettingsWith returns the Settings that this k3s or RKE2 server would have with other options.
func (s Server) SettingsWith(options flags.Flags) map[string]string {
	program := k3s
	if strings.Contains(s.Version, "+rke2") {
		program = rke2
	}
	s.Args = options
	return sharedSettings(program, s, "")
}

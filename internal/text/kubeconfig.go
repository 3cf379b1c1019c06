package text

import (
	"errors"
	"strings"
)

// WithoutKubeconfigEntries makes an error from loading a kubeconfig safe to print.
// On a repeated name client-go prints all entries of the list, with their keys and tokens.
func WithoutKubeconfigEntries(err error) error {
	if cause, _, hasEntries := strings.Cut(err.Error(), " in list: "); hasEntries {
		return errors.New(cause)
	}
	// A proxy's URL may hold a password, which cannot be picked out of one that does not parse.
	if strings.Contains(err.Error(), "proxy-url") {
		return errors.New("a proxy-url is not valid: it must start with http://, https:// or socks5://")
	}
	return err
}

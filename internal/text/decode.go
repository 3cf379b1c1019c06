package text

import (
	"bytes"
	"errors"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a file's content as UTF-8 without a byte-order mark.
func Decode(data []byte) ([]byte, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil || bytes.IndexByte(decoded, 0) >= 0 {
		return nil, errors.New("it is not a text file in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8")
	}
	return decoded, nil
}

package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the largest input. 5,000 Nodes as indented JSON, with 50 images each, take about 130 MiB.
const MaxBytes = 256 << 20

var errTooLarge = fmt.Errorf("it is over the limit of %d MiB", MaxBytes>>20)

// ReadText returns a file, or stdin for "-", as UTF-8 with Unix line ends.
func ReadText(path string, stdin io.Reader) ([]byte, error) {
	var data bytes.Buffer
	source := stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		defer file.Close()
		source = file
	}
	if file, ok := source.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
			return nil, errTooLarge
		} else if err == nil {
			data.Grow(int(info.Size()) + bytes.MinRead)
		}
	}
	if _, err := data.ReadFrom(io.LimitReader(source, MaxBytes+1)); err != nil {
		return nil, err
	}
	if data.Len() > MaxBytes {
		return nil, errTooLarge
	}
	return Normalise(data.Bytes())
}

// Normalise undoes what Windows and editors do to a text file: UTF-16, byte-order marks and line ends.
func Normalise(data []byte) ([]byte, error) {
	if encoding := utf16Order(data); encoding != nil {
		var err error
		if data, _, err = transform.Bytes(unicode.UTF16(*encoding, unicode.UseBOM).NewDecoder(), data); err != nil {
			return nil, fmt.Errorf("it is not valid UTF-16: %w", err)
		}
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not a text file")
	}
	// Files that were joined with cat have a mark in the middle.
	for _, swap := range [][2]string{{"\ufeff", ""}, {"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}} {
		if bytes.Contains(data, []byte(swap[0])) {
			data = bytes.ReplaceAll(data, []byte(swap[0]), []byte(swap[1]))
		}
	}
	// DOS tools end a file with Ctrl-Z, and an editor's code page shows in comments.
	return bytes.ToValidUTF8(bytes.TrimSuffix(data, []byte{0x1a}), []byte("?")), nil
}

// utf16Order recognises UTF-16 by its mark, or by the zero half of a first character that is ASCII.
func utf16Order(data []byte) *unicode.Endianness {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return new(unicode.LittleEndian)
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return new(unicode.BigEndian)
	}
	return nil
}

package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/certlatch/certlatch/internal/text"
)

// MaxBytes is the largest input. 5,000 Nodes as indented JSON, with 50 images each, take about 130 MiB.
const MaxBytes = 256 << 20

var errTooLarge = fmt.Errorf("it is over the limit of %d MiB", MaxBytes>>20)

// ReadText returns a file, or stdin for "-", as UTF-8.
func ReadText(path string, stdin io.Reader) ([]byte, error) {
	data, err := readBytes(path, stdin)
	if err != nil {
		return nil, err
	}
	return text.Decode(data)
}

// InFile puts a file's name in front of an error.
func InFile(path string, err error) error { return fmt.Errorf("%s: %w", Name(path), err) }

// Name returns what a message calls a file.
func Name(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

func readBytes(path string, stdin io.Reader) ([]byte, error) {
	source := stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
			return nil, errTooLarge
		}
		source = file
	}
	return readUpToLimit(source)
}

// readUpToLimit reads in blocks, because one growing buffer would hold a pipe's content several times
// over before the limit shows.
func readUpToLimit(source io.Reader) ([]byte, error) {
	const blockBytes = 32 << 10
	var blocks [][]byte
	for total := 0; total <= MaxBytes; {
		block := make([]byte, blockBytes)
		n, err := io.ReadFull(source, block)
		blocks, total = append(blocks, block[:n]), total+n
		atEnd := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if atEnd && total <= MaxBytes {
			return bytes.Join(blocks, nil), nil
		}
		if err != nil && !atEnd {
			return nil, err
		}
	}
	return nil, errTooLarge
}

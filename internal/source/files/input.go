package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/certlatch/certlatch/internal/text"
)

const (
	// MaxBytes is the most of a file that is parsed. That can take 400 times as much memory.
	MaxBytes = 2 << 20
	// maxStreamBytes is the largest file that is searched, if most of its documents are unrelated.
	maxStreamBytes = 32 << 20
	// maxValues bounds the documents with a keyword in one file. Each value can become a finding, which takes 12 kB.
	maxValues = 40_000
)

// ErrTooLarge is wrapped by the error for each limit.
var ErrTooLarge = errors.New("it is over the limit")

func tooLarge(limit int64) error { return fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20) }

// valuesIn counts those in compact JSON, and the lines and items inside its strings too.
func valuesIn(json []byte) (count int) {
	for _, mark := range []string{",", "[", "{", `\n`} {
		count += bytes.Count(json, []byte(mark))
	}
	return count
}

// ReadText returns a file, or stdin for "-", as UTF-8.
func ReadText(path string, stdin io.Reader) ([]byte, error) {
	data, err := readBytes(path, stdin, MaxBytes)
	if err != nil {
		return nil, err
	}
	return text.Decode(data)
}

// FileError is an error about one file.
type FileError struct {
	Path string
	Err  error
}

func (e FileError) Error() string { return Name(e.Path) + ": " + e.Err.Error() }
func (e FileError) Unwrap() error { return e.Err }

// InFile puts a file's name in front of an error.
func InFile(path string, err error) error { return FileError{path, err} }

// Name returns what a message calls a file.
func Name(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

func readBytes(path string, stdin io.Reader, limit int64) ([]byte, error) {
	source := stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		defer file.Close()
		info, err := file.Stat()
		if err == nil && info.Size() > limit {
			return nil, tooLarge(limit)
		}
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge(limit)
	}
	return data, err
}

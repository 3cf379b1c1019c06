package admission

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/certlatch/certlatch/internal/signals"
)

const (
	// An object has at most 3 MiB, and a review carries two.
	maxBodyBytes = 7 << 20
	// Reviews of the guarded objects have 3 to 20 KiB.
	smallBodyBytes = 64 << 10

	// With these, bodies take at most 8 + 14 MiB, and no more than two are being decoded.
	smallReaders, largeReaders, workers = 128, 2, 2

	// Each is shorter than the API server's timeout of 3 s, so that the cause reaches its log.
	queueTimeout = time.Second
	readTimeout  = 2 * time.Second
	writeTimeout = 10 * time.Second
)

// gate bounds the time and memory that requests take. Large bodies have their own lane,
// so that a flood of them cannot hold up the usual ones.
type gate struct {
	small, large, work lane
	buffers            sync.Pool
}

func newGate() *gate {
	return &gate{
		small: make(lane, smallReaders), large: make(lane, largeReaders), work: make(lane, workers),
		buffers: sync.Pool{New: func() any { return new(bytes.Buffer) }},
	}
}

var (
	busy     = &refusal{http.StatusServiceUnavailable, signals.Overload, "too many requests at once"}
	tooLarge = &refusal{http.StatusRequestEntityTooLarge, signals.BadRequest, fmt.Sprintf("the body is over %d MiB", maxBodyBytes>>20)}
	tooSlow  = &refusal{http.StatusRequestTimeout, signals.BadRequest, fmt.Sprintf("the body did not arrive within %s", readTimeout)}
)

// admit reads the body and calls handle with it, which must not keep it.
func (g *gate) admit(w http.ResponseWriter, r *http.Request, handle func(*bytes.Buffer) *refusal) *refusal {
	// These fail only on a writer that has no connection, and so no peer to wait for.
	connection := http.NewResponseController(w)
	_ = connection.SetWriteDeadline(time.Now().Add(writeTimeout))
	_ = connection.SetReadDeadline(time.Now().Add(readTimeout))

	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return &refusal{http.StatusMethodNotAllowed, signals.BadRequest, "use POST"}
	}
	if media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); media != "application/json" {
		return &refusal{http.StatusUnsupportedMediaType, signals.BadRequest, "the Content-Type must be application/json"}
	}
	if r.ContentLength > maxBodyBytes {
		return tooLarge
	}

	readers, body := g.large, new(bytes.Buffer)
	if r.ContentLength >= 0 && r.ContentLength <= smallBodyBytes {
		readers, body = g.small, g.buffers.Get().(*bytes.Buffer)
		defer g.buffers.Put(body)
	}
	if !readers.enter() {
		return busy
	}
	defer readers.leave()

	body.Reset()
	body.Grow(int(r.ContentLength) + 1 + bytes.MinRead)
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxBodyBytes)); err != nil {
		return readFailure(err)
	}

	if !g.work.enter() {
		return busy
	}
	defer g.work.leave()
	return handle(body)
}

func readFailure(err error) *refusal {
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return tooSlow
	}
	return badRequest("the body was cut off")
}

// lane is a semaphore with a bounded wait.
type lane chan struct{}

func (l lane) enter() bool {
	select {
	case l <- struct{}{}:
		return true
	default:
	}
	select {
	case l <- struct{}{}:
		return true
	case <-time.After(queueTimeout):
		return false
	}
}

func (l lane) leave() { <-l }

package admission

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const (
	// An object has at most 3 MiB, and a review carries two.
	maxBodyBytes = 7 << 20
	// Reviews of the guarded objects have 3 to 20 KiB.
	smallBodyBytes = 64 << 10

	// With these, bodies take at most 8 + 7 MiB, and no more than two are being decoded.
	smallReaders, largeReaders, workers = 128, 1, 2

	// Each is shorter than the API server's timeout of 3 s, so that the cause reaches its log.
	queueTimeout = time.Second
	readTimeout  = 2 * time.Second
	writeTimeout = 10 * time.Second
)

// limiter bounds the time and memory that requests take. Large bodies have their own lane,
// so that a flood of them cannot hold up the usual ones.
type limiter struct {
	small, large, work *semaphore.Weighted
	recorder           Recorder
}

func newLimiter(recorder Recorder) *limiter {
	return &limiter{
		small:    semaphore.NewWeighted(smallReaders),
		large:    semaphore.NewWeighted(largeReaders),
		work:     semaphore.NewWeighted(workers),
		recorder: recorder,
	}
}

// httpError is for a request that is not an AdmissionReview that can be answered.
// The API server then follows its failurePolicy.
type httpError struct {
	status int
	cause  string
}

var (
	notAReview = &httpError{http.StatusBadRequest, "the body is not an AdmissionReview"}
	cutOff     = &httpError{http.StatusBadRequest, "the body was cut off"}
	busy       = &httpError{http.StatusServiceUnavailable, "too many requests at once"}
	tooLarge   = &httpError{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over %d MiB", maxBodyBytes>>20)}
	tooSlow    = &httpError{http.StatusRequestTimeout, fmt.Sprintf("the body did not arrive within %s", readTimeout)}
)

// turn is one request's hold on a worker.
type turn struct {
	// end gives the worker back, and may be called twice.
	end      func()
	isReview bool
}

type turnKey struct{}

func turnIn(ctx context.Context) *turn { return ctx.Value(turnKey{}).(*turn) }

// limit hands a request on once its body has arrived and a worker is free.
func (l *limiter) limit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch failure := l.admit(w, r, next); failure {
		case nil:
		case busy:
			l.recorder.Overloaded(failure.cause)
			failure.send(w)
		default:
			l.recorder.BadRequest(failure.cause)
			failure.send(w)
		}
	})
}

func (e *httpError) send(w http.ResponseWriter) {
	w.Header().Set("Connection", "close")
	http.Error(w, "certlatch: "+e.cause, e.status)
}

func (l *limiter) admit(w http.ResponseWriter, r *http.Request, next http.Handler) *httpError {
	// These fail only on a writer that has no connection, and so no peer to wait for.
	connection := http.NewResponseController(w)
	_ = connection.SetWriteDeadline(time.Now().Add(writeTimeout))
	_ = connection.SetReadDeadline(time.Now().Add(readTimeout))

	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return &httpError{http.StatusMethodNotAllowed, "use POST"}
	}
	if media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); media != "application/json" {
		return &httpError{http.StatusUnsupportedMediaType, "the Content-Type must be application/json"}
	}
	if r.ContentLength > maxBodyBytes {
		return tooLarge
	}

	readers, body := l.large, new(bytes.Buffer)
	if r.ContentLength >= 0 && r.ContentLength <= smallBodyBytes {
		readers = l.small
	}
	if !enter(r.Context(), readers) {
		return busy
	}
	defer readers.Release(1)

	_ = connection.SetReadDeadline(time.Now().Add(readTimeout))
	body.Grow(int(r.ContentLength) + 1 + bytes.MinRead)
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxBodyBytes)); err != nil {
		return readFailure(err)
	}

	// The library would take anything else for YAML, whose parser needs far more memory.
	if !utilyaml.IsJSONBuffer(body.Bytes()) {
		return notAReview
	}
	if hasTooManyValues(body.Bytes()) {
		failure := allowUndecoded(w, body.Bytes())
		if failure == nil {
			l.recorder.BadObject(tooManyValues)
		}
		return failure
	}
	return l.judge(w, r, body, next)
}

// judge hands a request on once a worker is free.
func (l *limiter) judge(w http.ResponseWriter, r *http.Request, body *bytes.Buffer, next http.Handler) *httpError {
	if !enter(r.Context(), l.work) {
		return busy
	}
	held := &turn{end: sync.OnceFunc(func() { l.work.Release(1) })}
	defer held.end()
	r = r.WithContext(context.WithValue(r.Context(), turnKey{}, held))
	r.Body = io.NopCloser(body)
	r.Header.Set("Content-Type", "application/json")
	w.Header().Set("Content-Type", "application/json")
	next.ServeHTTP(w, r)
	// The library's answer to a bad request has no UID, so the API server follows its failurePolicy.
	if !held.isReview {
		l.recorder.BadRequest("the body is not an AdmissionReview with a request.uid")
	}
	return nil
}

func readFailure(err error) *httpError {
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return tooSlow
	}
	return cutOff
}

// enter waits for a place in a lane, but not for long.
func enter(ctx context.Context, lane *semaphore.Weighted) bool {
	if lane.TryAcquire(1) {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	return lane.Acquire(ctx, 1) == nil
}

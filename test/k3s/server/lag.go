package server

import (
	"io"
	"net/http"
	"time"
)

// laggingWatches delivers watch events late, as a SQL datastore does. Other requests stay fast.
type laggingWatches struct {
	next http.RoundTripper
	lag  time.Duration
}

func (l laggingWatches) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err == nil && l.lag > 0 && request.URL.Query().Get("watch") == "true" {
		response.Body = delay(response.Body, l.lag)
	}
	return response, err
}

// delay shifts a stream in time without slowing it down.
func delay(stream io.ReadCloser, lag time.Duration) io.ReadCloser {
	type chunk struct {
		data []byte
		due  time.Time
	}
	chunks := make(chan chunk, 4096)
	go func() {
		defer close(chunks)
		for {
			data := make([]byte, 16<<10)
			n, err := stream.Read(data)
			chunks <- chunk{data[:n], time.Now().Add(lag)}
			if err != nil {
				return
			}
		}
	}()

	reader, writer := io.Pipe()
	go func() {
		for c := range chunks {
			time.Sleep(time.Until(c.due))
			if _, err := writer.Write(c.data); err != nil {
				_ = stream.Close()
			}
		}
		_ = writer.Close()
	}()
	return reader
}

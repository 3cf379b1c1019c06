package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// target is a server under load.
type target struct {
	*lab.Process
	name, address, path string
	// judges is false for the floor, whose answers are not compared with the workload's.
	judges bool
}

// load sends the updates one after another for a while, checks every verdict, and returns requests a second.
// The requests are encoded beforehand, because the client shares the machine with the server.
func (s target) load(t lab.T, updates []fixture.Update, connections int, duration time.Duration) float64 {
	requests := make([][]byte, len(updates))
	for i, update := range updates {
		requests[i] = fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: bench\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
			s.path, len(update.Body), update.Body)
	}

	var sent atomic.Int64
	var clients sync.WaitGroup
	errs, started := make([]error, connections), time.Now()
	for c := range connections {
		clients.Go(func() {
			conn, err := tls.Dial("tcp", s.address, &tls.Config{InsecureSkipVerify: true, DynamicRecordSizingDisabled: true})
			errs[c] = err
			if err != nil {
				return
			}
			defer conn.Close()
			for reader := bufio.NewReader(conn); errs[c] == nil && time.Since(started) < duration; {
				i := int(sent.Add(1)) % len(updates)
				errs[c] = exchange(conn, reader, requests[i], s.judges && updates[i].Denied)
			}
		})
	}
	clients.Wait()
	if err := errors.Join(errs...); err != nil {
		t.Fatalf("%s: %v", s.name, err)
	}
	return float64(sent.Load()) / time.Since(started).Seconds()
}

func exchange(conn io.Writer, reader *bufio.Reader, request []byte, denied bool) error {
	if _, err := conn.Write(request); err != nil {
		return err
	}
	response, err := http.ReadResponse(reader, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if want := fmt.Appendf(nil, `"allowed":%t`, !denied); err == nil && !bytes.Contains(answer, want) {
		return fmt.Errorf("want %s, got %s", want, answer)
	}
	return err
}

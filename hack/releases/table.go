package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const heading = `# Written by make releases. Do not edit. The numbers are minors, for etcd its own.
# The releases under "run" were asked. All else is from hack/releases/documented.yaml, and was not run.
# kind,name,components,since,until,locked since,locked to,successor
`

// tabulate returns the text of the table.
func tabulate(run []release, docs documented) ([]byte, error) {
	h, err := replay(run, docs)
	if err != nil {
		return nil, err
	}
	for minor, flags := range docs.Etcd {
		for _, flag := range flags {
			h[subject{"flag", flag, "etcd"}] = &life{until: minor}
		}
	}

	var records [][]string
	for _, r := range run {
		records = append(records, []string{"run", r.version.String(), "", "", "", "", "", ""})
	}
	table := bytes.NewBufferString(heading)
	err = csv.NewWriter(table).WriteAll(append(records, h.records(docs.Successors)...))
	return table.Bytes(), err
}

// replay goes through the minors in order. A program outranks the documents.
func replay(run []release, docs documented) (history, error) {
	byMinor := map[uint]release{}
	for _, r := range run {
		byMinor[r.version.Minor()] = r
	}
	minors := slices.AppendSeq(slices.Collect(maps.Keys(byMinor)), maps.Keys(docs.Kubernetes))
	slices.Sort(minors)

	h := history{}
	for i, minor := range slices.Compact(minors) {
		var err error
		if r, wasRun := byMinor[minor]; wasRun {
			err = h.observe(r, i == 0)
		} else {
			err = h.apply(minor, docs.Kubernetes[minor])
		}
		if err != nil {
			return nil, fmt.Errorf("1.%d: %w", minor, err)
		}
	}
	return h, nil
}

// records has one for all the components in which a name has the same life.
func (h history) records(successors map[string]string) [][]string {
	type row struct {
		kind, name string
		life
	}
	owners := map[row][]string{}
	for s, l := range h {
		r := row{s.kind, s.name, *l}
		owners[r] = append(owners[r], s.component)
	}

	var records [][]string
	for r, list := range owners {
		slices.Sort(list)
		var lockedTo, successor string
		if r.locked != 0 {
			lockedTo = strconv.FormatBool(r.lockedTo)
		}
		// A gate may be named like a plugin, and has no successor.
		if r.until != 0 && r.kind != "gate" {
			successor = successors[r.name]
		}
		records = append(records, []string{
			r.kind, r.name, strings.Join(list, " "), cell(r.since), cell(r.until), cell(r.locked), lockedTo, successor,
		})
	}
	slices.SortFunc(records, slices.Compare)
	return records
}

func cell(minor uint) string {
	if minor == 0 {
		return ""
	}
	return fmt.Sprint(minor)
}

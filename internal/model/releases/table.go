package releases

import (
	_ "embed"
	"encoding/csv"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/version"
)

// Kind is a kind of name that a component takes.
type Kind string

// Only the API server has admission plugins. Of etcd, only the flags that it removed are known.
const (
	Flag   Kind = "flag"
	Gate   Kind = "gate"
	Plugin Kind = "plugin"
	// These are values of the flag of that name. Only the removed values and their successors are known.
	API      Kind = "runtime-config"
	Provider Kind = "cloud-provider"
	Profile  Kind = "profile"
)

// Entry says in which releases one component has one name.
type Entry struct {
	Name string
	Span
	// LockedSince is the minor from which a gate takes only the value LockedTo, or zero.
	LockedSince uint
	LockedTo    bool
	// Successor takes the place of a removed name, if any does. That of a flag is a flag, or a gate if it starts with a capital.
	Successor string
}

// LockedIn reports whether that minor has the gate, and takes only LockedTo for it.
func (e Entry) LockedIn(minor uint) bool {
	return e.LockedSince != 0 && minor >= e.LockedSince && e.Has(minor)
}

// Entries returns all that a component has in any release, sorted by name. The caller must not change them.
func Entries(component string, kind Kind) []Entry { return load().lists[list{component, kind}] }

// Lookup returns false for a name that the component has in no release.
func Lookup(component string, kind Kind, name string) (Entry, bool) {
	entries := Entries(component, kind)
	i, found := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
	if !found {
		return Entry{}, false
	}
	return entries[i], true
}

// Run returns the patch of a minor whose real programs were asked, and false if none was.
// Only for such a minor are the entries complete.
func Run(minor uint) (patch uint, run bool) {
	patch, run = load().run[minor]
	return patch, run
}

//go:embed table.csv
var tableText string

type list struct {
	component string
	kind      Kind
}

type table struct {
	run   map[uint]uint
	lists map[list][]Entry
}

// load cannot fail once the tests have passed, because the text is compiled in.
var load = sync.OnceValue(func() table {
	reader := csv.NewReader(strings.NewReader(tableText))
	reader.Comment = '#'
	records, err := reader.ReadAll()
	if err != nil {
		panic(err)
	}

	t := table{map[uint]uint{}, maps.Clone(removedValues)}
	for _, record := range records {
		kind, name, components := record[0], record[1], record[2]
		if kind == "run" {
			v := version.MustParse(name)
			t.run[v.Minor()] = v.Patch()
			continue
		}
		entry := Entry{
			Name: name, Span: Span{Since: number(record[3]), Until: number(record[4])},
			LockedSince: number(record[5]), LockedTo: record[6] == "true", Successor: record[7],
		}
		for component := range strings.FieldsSeq(components) {
			key := list{component, Kind(kind)}
			t.lists[key] = append(t.lists[key], entry)
		}
	}
	return t
})

// number reads an empty cell as zero.
func number(cell string) uint {
	n, _ := strconv.ParseUint(cell, 10, 16)
	return uint(n)
}

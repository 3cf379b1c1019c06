package main

import (
	"os"
	"testing"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	t.Chdir("../..")
	generated, err := files()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range generated {
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%s is out of date (%v): run make docs", path, err)
		}
	}
}

func TestAValueWithoutACommentIsRefused(t *testing.T) {
	if _, err := valuesTable([]byte("group:\n  # Explained.\n  a: 1\n  b: {}\n")); err == nil || err.Error() != "values.yaml does not explain group.b" {
		t.Errorf("got %v", err)
	}
}

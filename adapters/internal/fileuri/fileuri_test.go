package fileuri_test

import (
	"testing"

	"continuum/adapters/internal/fileuri"
)

func TestPathsAndURIs(t *testing.T) {
	for path, want := range map[string]string{
		"/a b/é#%.pi":         "file:///a%20b/%C3%A9%23%25.pi",
		"C:/work/a.pi":        "file:///C:/work/a.pi",
		"//server/share/a.pi": "file://server/share/a.pi",
	} {
		if got := fileuri.Of(path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	for uri, want := range map[string]string{"file:///a%20b/c/../%23.pi": "/a b/#.pi", "file://localhost/a.pi": "/a.pi", "untitled:1": ""} {
		if got, isFile := fileuri.Path(uri); got != want || isFile != (want != "") {
			t.Errorf("%s: got %q, want %q", uri, got, want)
		}
	}
}

// Package fileuri turns paths into file URIs (RFC 8089) and back. Paths have forward slashes.
package fileuri

import (
	"net/url"
	"path/filepath"
	"strings"
)

// Of returns the URI of an absolute path.
func Of(path string) string {
	uri := url.URL{Scheme: "file"}
	if share, remote := strings.CutPrefix(path, "//"); remote {
		uri.Host, path, _ = strings.Cut(share, "/")
	}
	uri.Path = "/" + strings.TrimPrefix(path, "/")
	return uri.String()
}

// Path returns the path that a URI names, if it is a file's.
func Path(uri string) (path string, isFile bool) {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return "", false
	}
	path = parsed.Path
	if parsed.Host != "" && parsed.Host != "localhost" {
		path = "//" + parsed.Host + path
	} else if filepath.VolumeName(strings.TrimPrefix(path, "/")) != "" { // as in /c:/policy.pi
		path = strings.ToUpper(path[1:2]) + path[2:]
	}
	return filepath.ToSlash(filepath.Clean(path)), true
}

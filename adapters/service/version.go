package service

import (
	"runtime"
	"runtime/debug"
)

// A Build says what this program was made from.
type Build struct {
	// Version is the tag, or Go's name for the commit, with +dirty if files had
	// been changed. It is "unknown" if the build was told nothing of Git.
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// ThisBuild returns what the Go toolchain recorded.
func ThisBuild() Build {
	build := Build{Version: "unknown", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return build
	}
	if version := info.Main.Version; version != "" && version != "(devel)" {
		build.Version = version
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			build.Commit = setting.Value
		}
	}
	return build
}

func (b Build) String() string {
	source := "commit " + b.Commit
	if b.Commit == "" {
		source = "built with no record of its commit"
	}
	return b.Version + " (" + source + ", " + b.Go + ", " + b.Platform + ")"
}

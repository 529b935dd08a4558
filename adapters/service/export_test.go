package service

import (
	"crypto/sha256"
	"fmt"
)

// DigestOfFile returns the Sources of a policy that is one file with this text.
func DigestOfFile(path, text string) string {
	return digestOfSources(path, map[string]string{path: fmt.Sprintf("%x", sha256.Sum256([]byte(text)))}, nil)
}

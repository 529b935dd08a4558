// Package cli is the command line: it parses flags, makes one call and prints the result. It is here, and not in cmd, because Go
// lets only packages below adapters import adapters/internal.
//
// commands.go lists the commands, and each has a file of its own. A command returns an exit code or an error; [Run] prints the
// error without its secrets. Only the command that was named is built, since every run is a cold start.
package cli

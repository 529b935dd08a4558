// Continuum checks what must stay true of an agent, a game or a repository.
package main

import (
	"os"

	"continuum/adapters/cli"
)

func main() {
	os.Exit(cli.Run(os.Args[1:]))
}

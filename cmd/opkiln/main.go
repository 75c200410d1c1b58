// Opkiln tests and times tensor operators against case files. Run "opkiln help" for its commands.
package main

import (
	"os"

	"github.com/opkiln/opkiln/internal/cli"
)

func main() { os.Exit(cli.Main()) }

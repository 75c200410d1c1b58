// Command backend stands in for the reader's kernels.
package main

import (
	"log"

	"github.com/opkiln/opkiln/verify/backend"
)

func main() {
	if err := backend.Serve(backend.CPU(1)); err != nil {
		log.Fatal(err)
	}
}

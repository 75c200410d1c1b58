// Package examples holds the files that the manual's commands use, so that the opkiln binary can carry them.
package examples

import "embed"

// Files has the cases, and the inputs of the other commands. The Go programs beside them are not included.
//
//go:embed *.prototxt *.json *.mlir opinfo tuning
var Files embed.FS

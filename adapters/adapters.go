// Package adapters holds what a kernel's author needs to serve opkiln from Python, C or Go:
// a module and a header that speak the protocol, an example in each language, and the PyTorch backend.
package adapters

import "embed"

// Files has a folder for each language.
//
//go:embed c go python/*.py python/opkiln_torch/*.py
var Files embed.FS

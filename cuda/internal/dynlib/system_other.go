//go:build !linux || !(amd64 || arm64)

package dynlib

import (
	"errors"
	"fmt"
)

var errPlatform = fmt.Errorf("needs Linux on amd64 or arm64: %w", errors.ErrUnsupported)

func open(string) (uintptr, error) { return 0, errPlatform }

func lookup(uintptr, string) uintptr { return 0 }

func call(uintptr, []uintptr) uintptr { panic(errPlatform) }

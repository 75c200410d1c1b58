//go:build !linux

package backend

import "os"

func widen(*os.File) {}

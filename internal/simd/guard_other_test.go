//go:build !unix

package simd

import (
	"slices"
	"testing"
)

func guarded[T any](_ *testing.T, _ bool, values []T) []T { return slices.Clone(values) }

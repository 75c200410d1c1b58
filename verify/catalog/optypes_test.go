package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/verify/cases/schema"
)

// TestEveryOpTypeHasARecord leaves out UTILS, which names no operator.
func TestEveryOpTypeHasARecord(t *testing.T) {
	letters := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) } // ADDN is add_n
	for opType, value := range schema.OpType_value {
		recorded := slices.ContainsFunc(All(), func(op *Op) bool { return letters(op.Name) == letters(opType) })
		if want := schema.OpType(value) != schema.OpType_UTILS; recorded != want {
			t.Errorf("%s has a record: %v, want %v", opType, recorded, want)
		}
	}
}

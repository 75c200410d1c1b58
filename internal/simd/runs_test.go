package simd

import (
	"bytes"
	"testing"
)

func TestMoveRuns(t *testing.T) {
	eachTable(t, func(tr trial) {
		random := func() byte { return byte(tr.Uint32()) }
		for size := 64; size < 64+longest; size++ {
			src, got := draw(tr, 3*size+2*5, random), draw(tr, 3*size+2*3, random)
			want := bytes.Clone(got)
			tr.table.moveRuns(&got[0], &src[0], size, 3, size+3, size+5, 1<<20, -1<<20)
			if moveRunsGo(&want[0], &src[0], size, 3, size+3, size+5, 0, 0); !bytes.Equal(got, want) || got[size+3] != src[size+5] {
				tr.Fatalf("runs of %d bytes are misplaced", size)
			}
		}
	})
}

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

func TestEveryOther(t *testing.T) {
	eachTable(t, func(tr trial) {
		random := func() byte { return byte(tr.Uint32()) }
		for kind, width := range []int{1, 2, 4} {
			for blocks := range 5 {
				size := blocks * EveryOtherBlock * width
				src, got := draw(tr, 2*size, random), draw(tr, size, random)
				tr.table.everyOther[kind](got, src)
				for at := 0; at < size; at += width {
					if !bytes.Equal(got[at:][:width], src[2*at:][:width]) {
						tr.Fatalf("element %d of width %d is misplaced", at/width, width)
					}
				}
			}
		}
	})
}

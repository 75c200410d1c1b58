package sim

import (
	"math/rand/v2"
	"testing"
)

func TestShadowAgreesWithAStateForEachByte(t *testing.T) {
	const size = 3 * pageBytes
	random := rand.New(rand.NewPCG(3, 4))
	var sh shadow
	var writer, reader [size]uint32
	for number := uint32(1); number < 500; number++ {
		s := run(random.IntN(pageBytes), 1+random.IntN(300)).times(1+random.IntN(9), random.IntN(600)).times(1+random.IntN(4), random.IntN(3000))
		a := access{number: number, mode: mode(random.IntN(2))}
		for lo, hi := range s.merged().runs() {
			sh.update(lo, hi, func(seg *segment, _ int) { seg.record(a) })
		}
		for lo, hi := range s.runs() {
			for i := lo; i < hi; i++ {
				if reader[i] = number; a.mode == writing {
					writer[i], reader[i] = number, 0
				}
			}
		}
		sh.update(0, size, func(seg *segment, addr int) {
			var read uint32
			if seg.since != nil {
				read = seg.since.number
			}
			for i := addr; i < addr&^(pageBytes-1)+int(seg.end); i++ {
				if seg.write.number != writer[i] || read != reader[i] || seg.defined != (writer[i] != 0) {
					t.Fatalf("after access %d, byte %d has %+v; expected the writer %d and the reader %d", number, i, seg, writer[i], reader[i])
				}
			}
		})
	}
}

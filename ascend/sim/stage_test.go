package sim_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
)

// The places on a stage, in bytes.
const (
	stageSrc = iota * 16 << 10
	stageAux
	stageDst
	stageBytes = 64 << 10
)

// A stage has random bytes in UB and in GM. A test changes them as a call should, and then has the call do it.
type stage struct {
	*testing.T
	*rand.Rand
	chip           *ir.Chip
	ub, gm         []byte // before
	wantUB, wantGM []byte
}

func onStages(t *testing.T, chip *ir.Chip, test func(s *stage)) {
	for seed := range uint64(12) {
		source := rand.NewChaCha8([32]byte{byte(seed)})
		s := &stage{T: t, Rand: rand.New(source), chip: chip, ub: make([]byte, stageBytes), gm: make([]byte, stageBytes)}
		_, _ = source.Read(s.ub) // it never fails
		_, _ = source.Read(s.gm)
		s.settle()
		test(s)
	}
}

// settle takes the present bytes as those that the kernel starts with.
func (s *stage) settle() { s.wantUB, s.wantGM = slices.Clone(s.ub), slices.Clone(s.gm) }

func (s *stage) between(lo, hi int) int { return lo + s.IntN(hi-lo+1) }
func (s *stage) coin() bool             { return s.IntN(2) == 0 }

// An actor is a kernel on a stage.
type actor struct {
	*ascend.Builder
	gm, workspace ascend.Pointer[uint8]
}

func inUB[T ascend.Element](k actor, at int) ascend.LocalTensor[T] {
	return placed[T](k, ascend.VecCalc, at)
}

func placed[T ascend.Element](k actor, pos ascend.TPosition, at int) ascend.LocalTensor[T] {
	return ascend.NewLocalTensor[T](k.Builder, pos, at, (stageBytes-at)/ascend.SizeOf[T]())
}

func inGM[T ascend.Element](k actor, at int) ascend.GlobalTensor[T] {
	return ascend.PointerCast[T](k.gm.Add(at)).Tensor()
}

func (k actor) drain() { k.PipeBarrier(ascend.PipeAll) }

func staged(t *testing.T, body func(k actor)) *ir.Kernel {
	return simtest.Trace(t, ascend.MixPair, "staged(ub, gm, workspace)", func(b *ascend.Builder, ub ascend.GlobalTensor[uint8], gm, workspace ascend.Pointer[uint8]) {
		k := actor{b, gm, workspace}
		ascend.DataCopy(inUB[uint8](k, 0), ub, stageBytes)
		k.drain()
		body(k)
		k.drain()
		ascend.DataCopy(ub, inUB[uint8](k, 0), stageBytes)
	})
}

func (s *stage) perform(body func(k actor)) {
	s.Helper()
	ub, gm := slices.Clone(s.ub), slices.Clone(s.gm)
	simtest.Run(s.T, staged(s.T, body), sim.Config{Chip: s.chip}, sim.Input(ub), sim.Input(gm), kfcWorkspace)
	for i := range ub {
		if ub[i] != s.wantUB[i] || gm[i] != s.wantGM[i] {
			s.Fatalf("byte %d is %d in UB and %d in GM, not %d and %d", i, ub[i], gm[i], s.wantUB[i], s.wantGM[i])
		}
	}
	s.settle()
}

// moveElement copies element j of from to element i of to.
func moveElement(to []byte, i int, from []byte, j, size int) { copy(to[i*size:][:size], from[j*size:]) }

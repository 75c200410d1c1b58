package autosync_test

import (
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/autosync"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/samples"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
	"github.com/opkiln/opkiln/tensor"
)

// A rig has 1024 zeros in x, and three buffers of that size.
type rig struct {
	*ascend.Builder
	pipe    ascend.TPipe
	x       global
	a, b, c local
}

func TestAccessesThatNoOperandShows(t *testing.T) {
	const n = 1024
	for name, body := range map[string]func(k rig){
		"a count in the mask register": func(k rig) {
			ascend.DataCopy(k.a, k.x, n)
			ascend.SetMaskCount(k.Builder)
			ascend.SetVectorMask[float32](k.Builder, ascend.MaskCounter, n)
			ascend.Adds(k.b, k.a, 1, ascend.MaskPlaceholder)
			ascend.DataCopy(k.x, k.b, n)
		},
		"blocks at addresses": func(k rig) {
			var to, from [16]ascend.Value
			for i := range to {
				to[i], from[i] = k.b.From(8*i).GetPhyAddr(), k.a.From(8*i).GetPhyAddr()
			}
			ascend.DataCopy(k.a, k.x, n)
			ascend.TransDataTo5HDAt[float32](k.Builder, to, from, ascend.TransDataTo5HDParams{})
			ascend.DataCopy(k.x, k.b, 128)
		},
		"bits at the address in a register": func(k rig) {
			address := ascend.ReinterpretCast[uint32](k.c)
			address.SetValue(0, ascend.As[uint32](k.a.GetPhyAddr()))
			ascend.Duplicate(k.b, 1, n)
			ascend.SetCmpMask(address)
			ascend.DataCopy(k.a, k.x, n)
			ascend.SelectByRegister(k.b, k.b, k.b, ascend.VselTensorTensorMode, 1, ascend.BinaryRepeatParams{})
		},
		"a table of scales": func(k rig) {
			ascend.Duplicate(k.b, 0, n)
			ascend.SetDeqScale(k.Builder, ascend.ReinterpretCast[uint64](k.a), ascend.VdeqInfo{})
			ascend.CastDeq(ascend.ReinterpretCast[uint8](k.c), ascend.ReinterpretCast[int16](k.b), true, false, 128)
			ascend.DataCopy(k.a, k.x, n)
		},
		"the library's scratch memory": func(k rig) {
			ascend.DataCopy(k.a, k.x, n)
			ascend.AscendQuant(ascend.ReinterpretCast[int8](k.b), k.a, 1, 0, 64)
			ascend.AscendQuant(ascend.ReinterpretCast[int8](k.c), k.a, 1, 0, 64)
		},
		"memory that Reset hands out again": func(k rig) {
			ascend.DataCopy(k.a, k.x, n)
			k.pipe.Reset()
			ascend.Duplicate(buffer[float32](k.Builder, k.pipe, ascend.VecCalc, n), 0, n)
		},
	} {
		t.Run(name, func(t *testing.T) {
			kernel := synchronised(t, ascend.Vector, "k(x)", func(k *ascend.Builder, x global) {
				pipe := ascend.NewTPipe(k)
				next := func() local { return buffer[float32](k, pipe, ascend.VecCalc, n) }
				body(rig{k, pipe, x, next(), next(), next()})
			})
			simtest.Run(t, kernel, manual, sim.Input(make([]float32, n)))
		})
	}
}

func TestABiasThatNoOperandShows(t *testing.T) {
	kernel := synchronised(t, ascend.Cube, "k(x)", func(k *ascend.Builder, x global) {
		pipe := ascend.NewTPipe(k)
		at := func(pos ascend.TPosition) local { return buffer[float32](k, pipe, pos, 256) }
		staged, bias, a, b := at(ascend.C1), at(ascend.C2), at(ascend.A2), at(ascend.B2)
		ascend.Fill(a, ascend.InitConstValueParams{RepeatTimes: 1, BlockNum: 2})
		ascend.Fill(b, ascend.InitConstValueParams{RepeatTimes: 1, BlockNum: 2})
		ascend.DataCopy(staged, x, 16)
		ascend.DataCopy(bias, staged, 16)
		ascend.Mmad(at(ascend.CO1), a, b, ascend.MmadParams{M: 16, N: 16, K: 16, CmatrixSource: true, CmatrixInitVal: false})
		ascend.DataCopy(bias, staged, 16)
	})
	simtest.Run(t, kernel, manual, sim.Input(make([]float32, 16)))
}

func TestSamplesThenNeedNoHelpFromTheCompiler(t *testing.T) {
	for _, s := range samples.All() {
		trial, err := s.Trial(tensor.Invalid, 20, 1)
		if err == nil {
			err = autosync.Insert(trial.Kernel, ir.A2)
		}
		if trial.Config.ManualSync = true; err == nil {
			_, err = trial.Run(nil)
		}
		if err == nil {
			err = trial.Judge()
		}
		if err != nil {
			t.Errorf("%s: %v", s.Name, err)
		}
	}
}

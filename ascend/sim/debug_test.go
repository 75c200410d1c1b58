package sim_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
)

func TestDebugOutput(t *testing.T) {
	var out strings.Builder
	simtest.Run(t, traceRig(t, ascend.Vector, func(k rig) {
		ascend.DataCopy(k.scratch, k.x, 64)
		ascend.DumpTensor(k.scratch, 5, 3)
		ascend.DumpTensor(k.x.From(8), 6, 3, ascend.ShapeInfo{ShapeDim: 2, Shape: [8]ascend.Value{2, 2}})
		k.Printf("%s %d %u %x %f %p 100%%\n", `"$x"  {%d} attr-dict`, k.GetBlockIdx().Sub(1), k.scratch.GetSize(), 255, k.scratch.GetValue(2), k.x.From(4).GetPhyAddr())
		k.Printf("end\n")
		k.DataSyncBarrier(ascend.DsbAll)
	}), sim.Config{Output: &out}, sim.Input(counting(256)), sim.Output(make([]float32, 256)))
	const want = `DumpTensor: desc=5, addr=0x300, data_type=float32, position=UB, dump_size=3
[0.000000, 1.000000, 2.000000]
DumpTensor: desc=6, addr=0x20, data_type=float32, position=GM, dump_size=3
shape [2 2] holds 4 values, but 3 were dumped
[[8.000000,9.000000],
[10.000000,-]]
"$x"  {%d} attr-dict -1 64 ff 2.000000 0x10 100%
end
`
	if out.String() != want {
		t.Errorf("printed\n%s", &out)
	}
}

func TestAddressesOfTensors(t *testing.T) {
	z := make([]float32, 256)
	simtest.Run(t, traceRig(t, ascend.Vector, func(k rig) {
		tile, alias := k.out.AllocTensor(), ascend.DeclareLocalTensor[float32](k.Builder, ascend.VecOut)
		alias.SetAddr(k.out.GetBufferAddr(tile.From(8)))
		k.x.SetAddr(5)
		ascend.DataCopy(alias, k.x, alias.GetSize())
		k.PipeBarrier(ascend.PipeAll)
		alias.SetAddr(ascend.TBuffAddr{DataLen: 32, BufferAddr: tile.GetPhyAddr().Add(32), LogicPos: int(ascend.VecCalc)})
		ascend.DataCopy(k.z, alias, 8)
		k.out.FreeTensor(tile)
	}), sim.Config{}, sim.Input(counting(256)), sim.Output(z))
	if !slices.Equal(z[:8], counting(21)[13:]) {
		t.Errorf("got %v", z[:8])
	}
}

func TestTensorLists(t *testing.T) {
	kernel := simtest.Trace(t, ascend.Vector, "corners(inputs, z)", func(k *ascend.Builder, inputs ascend.Pointer[uint8], z ascend.GlobalTensor[int64]) {
		list, desc := ascend.NewListTensorDesc[int64](inputs), ascend.NewTensorDesc[int64](k, 2)
		for i := range ascend.For[uint32](k, 0, list.GetSize(), 1) {
			list.GetDesc(desc, i)
			last := desc.GetShape(0).Mul(desc.GetShape(desc.GetDim().Sub(1))).Sub(1)
			z.SetValue(desc.GetIndex().Mul(2), list.GetDataPtr(i).Tensor().GetValue(0).Add(desc.GetDataPtr().Tensor().GetValue(1)))
			z.SetValue(desc.GetIndex().Mul(2).Add(1), desc.GetDataObj().GetValue(last))
		}
	})
	var list sim.List
	for i, shape := range [][]int{{2, 3}, {4, 1}} {
		x, err := tensor.New(tensor.Int64, shape...)
		if err != nil {
			t.Fatal(err)
		}
		for j := range x.Len() {
			memory.Cast[int64](x.Bytes())[j] = int64(100*i + j)
		}
		list.Tensors = append(list.Tensors, x)
	}
	z := make([]int64, 4)
	if simtest.Run(t, kernel, sim.Config{}, list, sim.Output(z)); !slices.Equal(z, []int64{1, 5, 201, 103}) {
		t.Errorf("got %v", z)
	}
	if _, err := sim.Run(nil, kernel, sim.Config{}, sim.Input(make([]uint8, 64)), sim.Output(z)); err == nil || !strings.Contains(err.Error(), "sim.List") {
		t.Errorf("bytes passed for a list: %v", err)
	}
}

func TestSyncAllWaitsForItsTriggerPipeAlone(t *testing.T) {
	for trigger, races := range map[ascend.PipeT]bool{ascend.PipeMTE3: false, ascend.PipeAll: false, ascend.PipeMTE2: true} {
		report, err := sim.Run(nil, traceRig(t, ascend.MixVector, func(k rig) {
			k.load(k.x)
			ascend.DataCopy(k.z.From(k.GetBlockIdx().Mul(64)), k.scratch, 64)
			k.SyncAllPipes(ascend.SyncAllConfig{TriggerPipe: trigger})
			k.load(k.z.From(k.GetBlockIdx().Xor(1).Mul(64)))
		}), sim.Config{Chip: ir.Ascend950, Blocks: 2}, sim.Input(counting(256)), sim.Input(counting(256)))
		if report == nil || races != (err != nil) || races && report.Findings[0].Kind != sim.Race {
			t.Errorf("%v: %v", trigger, err)
		}
	}
}

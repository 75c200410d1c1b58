package mlir_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/ascend/autosync"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
)

// around loads 256 floats into %in, runs the body, and stores %out.
func around(body string) string {
	return strings.NewReplacer("LOCAL", "!ascendc.local_tensor<*xf32>", "GLOBAL", "!ascendc.global_tensor<*xf32>").Replace(`
func.func @k(%x: memref<?xf32, 22>, %y: memref<?xf32, 22>) {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %2 = arith.constant 2 : i32
  %8 = arith.constant 8 : i32
  %16 = arith.constant 16 : i32
  %n = arith.constant 256 : i32
  %bytes = arith.constant 1024 : i32
  %pipe = ascendc.pipe
  %gx = ascendc.global_tensor : GLOBAL
  %gy = ascendc.global_tensor : GLOBAL
  ascendc.global_tensor.set_global_buffer %gx, %x
  ascendc.global_tensor.set_global_buffer %gy, %y
  %base = ascendc.que_bind : <a1, a1, 0>
  %buffer = ascendc.tbuf : <veccalc>
  %queue = ascendc.queue : <veccalc, 1>
  ascendc.pipe.init_buffer %pipe, %buffer, %bytes
  ascendc.pipe.init_queue %pipe, %queue, %1, %bytes
  %in = ascendc.que_bind.alloc_tensor %buffer : !ascendc.tbuf<veccalc>, LOCAL
  %out = ascendc.que_bind.alloc_tensor %queue : !ascendc.queue<veccalc, 1>, LOCAL
  ascendc.data_copy_l2 %in, %gx, %n
  ascendc.data_copy_l2 %out, %gx, %n
  ascendc.pipe_barrier pipe_all
` + body + `
  ascendc.pipe_barrier pipe_all
  ascendc.data_copy_l2 %gy, %out, %n
  ascendc.que_bind.free_tensor %buffer, %in
  ascendc.que_bind.free_tensor %queue, %out
  return
}`)
}

func TestFormsOfTheFrontendRun(t *testing.T) {
	masked := func(high string) string {
		return `%low = arith.constant -1 : i64
			%high = arith.constant ` + high + ` : i64
			%p = ascendc.construct !ascendc.binary_repeat_params(%1, %1, %1, %8, %8, %8)
			ascendc.add_l1 %out, %in, %in, %low, %high, %1, %p {isSetMask}`
	}
	const statistics = `%sum = ascendc.local_tensor_v2 veccalc, %far, %n : LOCAL
		%max = ascendc.local_tensor.subindex %sum[%half] : LOCAL, i32, LOCAL
		%tiling = ascendc.construct !ascendc.softmax_tiling()
		ascendc.softmax %out, %sum, %max, %in, %tiling {operandSegmentSizes = array<i32: 1, 1, 1, 1, 0, 1, 0>}`
	const softmax = "%far = arith.constant 65536 : i32\n%half = arith.constant 128 : i32\n" + statistics
	for name, c := range map[string]struct {
		body    string
		want    func(i int) float32 // the input is i
		finding string
	}{
		"a mask of all ones": {body: masked("-1"), want: func(i int) float32 { return float32(i + i*int(ir.Truth(i < 64))) }},
		"lanes that are not": {body: masked("1"), finding: "second word of its mask"},
		"no shape at all":    {body: softmax, finding: "SetShapeInfo has not set"},
		"an attached shape": {body: `ascendc.duplicate_l2 %in, %1, %n
			%axes = memref.alloca() : memref<2xi32>
			memref.store %8, %axes[%0]
			%32 = arith.constant 32 : i32
			memref.store %32, %axes[%1]
			%shape = ascendc.construct !ascendc.shape_info(%2, %axes, %0)
			ascendc.local_tensor.set_shape_info %in, %shape
			` + softmax, want: func(int) float32 { return 1.0 / 32 }},
		"another address and length": {body: `%t = ascendc.local_tensor : LOCAL
			ascendc.local_tensor.set_addr_with_offset %t, %in, %8
			%64 = arith.constant 64 : i32
			ascendc.local_tensor.set_buffer_len %t, %64
			%size = ascendc.local_tensor.get_size %t : LOCAL, i32
			ascendc.data_copy_l2 %out, %t, %size`, want: func(i int) float32 { return float32(i + 8*int(ir.Truth(i < 16))) }},
		"addresses in tensors": {body: `%far = arith.constant 8192 : i32
			%from = ascendc.local_tensor_v2 veccalc, %far, %n : !ascendc.local_tensor<*xui64>
			%to = ascendc.local_tensor.subindex %from[%16] : !ascendc.local_tensor<*xui64>, i32, !ascendc.local_tensor<*xui64>
			scf.for %i = %0 to %16 step %1 : i32 {
				%at = arith.muli %i, %8 : i32
				%a = ascendc.local_tensor.get_phy_addr %in, %at : LOCAL, ui64, ui32
				%b = ascendc.local_tensor.get_phy_addr %out, %at : LOCAL, ui64, ui32
				ascendc.local_tensor.set_value %from, %i, %a
				ascendc.local_tensor.set_value %to, %i, %b
			}
			%p = ascendc.construct !ascendc.trans_data_to_5hd_params(%0, %0, %1, %0, %0)
			ascendc.trans_data_to_5hd %to, %from, %p`, want: func(i int) float32 {
			if i < 128 {
				i = i%16*8 + i/16
			}
			return float32(i)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			k, _ := mustRead(t, around(c.body))
			x, y := make([]float32, 256), make([]float32, 256)
			for i := range x {
				x[i] = float32(i)
			}
			_, err := sim.Run(nil, k, sim.Config{}, sim.Input(x), sim.Output(y))
			if (err == nil) != (c.finding == "") || err != nil && !strings.Contains(err.Error(), c.finding) {
				t.Fatalf("expected the finding %q, got %v", c.finding, err)
			}
			for i := 0; c.want != nil && i < len(y); i++ {
				if y[i] != c.want(i) {
					t.Fatalf("element %d is %v, expected %v", i, y[i], c.want(i))
				}
			}
		})
	}
}

func TestShortFormsGetTheirDefaults(t *testing.T) {
	const matmul = "%mm = ascendc.construct !ascendc.matmul<gm, 0, f16, false, 0, gm, 0, f16, false, 0, gm, 0, f32, false, 0, gm, 0, f32>()\n"
	for body, want := range map[string][]uint64{
		matmul + "ascendc.matmul.set_org_shape %mm, %1, %2, %8":      {1, 2, 8, 8, 0},
		matmul + "ascendc.matmul.set_org_shape %mm, %1, %2, %8, %16": {1, 2, 8, 16, 0},
		"ascendc.set_pad_value %8 {pos = 12 : i32} : i32":            {8, 9},
		"ascendc.set_deq_scale %0, %2, %1 : f32, i16, i1":            {0, 2, 1},
		"%d = ascendc.tensor_desc f32 : !ascendc.tensor_desc":        {0},
	} {
		k, _ := mustRead(t, around(body))
		var got []uint64
		for _, arg := range k.Body.Ops[len(k.Body.Ops)-4].Args {
			if arg.IsConstant() {
				got = append(got, arg.Bits)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s has the constants %v, expected %v", body, got, want)
		}
	}
}

func TestATensorThatIsMovedIsSynchronised(t *testing.T) {
	text := around(`%t = ascendc.local_tensor : LOCAL
		ascendc.local_tensor.set_addr_with_offset %t, %in, %0
		ascendc.adds_l2 %out, %t, %1, %n`)
	k, _ := mustRead(t, strings.ReplaceAll(text, "ascendc.pipe_barrier pipe_all", ""))
	if err := autosync.Insert(k, ir.A2); err != nil {
		t.Fatal(err)
	}
	if _, err := sim.Run(nil, k, sim.Config{ManualSync: true}, sim.Input(make([]float32, 256)), sim.Output(make([]float32, 256))); err != nil {
		t.Error(err)
	}
}

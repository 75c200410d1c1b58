package xla

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/runner"
)

func TestInstructionsAsCases(t *testing.T) {
	const fused = `(f16[2,7,4]{2,1,0}, u8[0]) custom-call(f16[2,7,3], f16[4,1,3], f16[4], f16[2,7,4]), window={size=1}, dim_labels=b0f_o0i->b0f,
		custom_call_target="__cudnn$convBiasActivationForward",
		backend_config={"conv_result_scale":2,"side_input_scale":3,"activation_mode":"kLeakyRelu","leakyrelu_alpha":0.25}`
	for text, want := range map[string]string{
		sample: `op_name: "convolution_backward_input" [opkiln.convolution_param] { result_scale: 0.5 }
			convolution_forward_param { dimnb: 4 pad: [1, 1, 1, 2] stride: [2, 2] dilation: [1, 1] group_count: 2 }
			input { layout: LAYOUT_NHWC shape { dims: [2, 5, 5, 6] } }
			input { layout: LAYOUT_NHWC shape { dims: [6, 3, 3, 2] dim_stride: [18, 3, 1, 9] } }
			output { layout: LAYOUT_NHWC shape { dims: [2, 9, 9, 4] } }`,
		fused: `op_name: "convolution_forward"
			[opkiln.convolution_param] { result_scale: 2 side_input_scale: 3 activation: LEAKY_RELU activation_x: 0.25 }
			convolution_forward_param { dimnb: 4 pad: [0, 0, 0, 0] stride: [1, 1] dilation: [1, 1] group_count: 1 }
			input { layout: LAYOUT_NHWC shape { dims: [2, 1, 7, 3] } } input { layout: LAYOUT_NHWC shape { dims: [4, 1, 1, 3] } }
			input { layout: LAYOUT_ARRAY shape { dims: 4 } } input { layout: LAYOUT_NHWC shape { dims: [2, 1, 7, 4] } }
			output { layout: LAYOUT_NHWC shape { dims: [2, 1, 7, 4] } }`,
		// The two gradients of a 3x3 convolution with 2 groups, stride 2 and padding 1, from 8x8 to 4x4.
		`f32[5,4,8,8] convolution(f32[5,6,4,4], f32[4,3,3,3]), window={size=3x3 pad=1_2x1_2 lhs_dilate=2x2 rhs_reversal=1x1},
			dim_labels=bf01_oi01->bf01, feature_group_count=2`: `op_name: "convolution_backward_input"
			convolution_forward_param { dimnb: 4 pad: [1, 0, 1, 0] stride: [2, 2] dilation: [1, 1] group_count: 2 allow_tf32: 1 }
			input { layout: LAYOUT_NCHW shape { dims: [5, 6, 4, 4] } }
			input { layout: LAYOUT_NCHW shape { dims: [6, 2, 3, 3] dim_stride: [9, 54, 3, 1] } }
			output { layout: LAYOUT_NCHW shape { dims: [5, 4, 8, 8] } }`,
		`f32[6,2,3,3] convolution(f32[5,4,8,8], f32[5,6,4,4]), window={size=4x4 pad=1_0x1_0 rhs_dilate=2x2},
			dim_labels=fb01_io01->fb01, batch_group_count=2, operand_precision={highest,highest}`: `op_name: "convolution_backward_filter"
			convolution_forward_param { dimnb: 4 pad: [1, 0, 1, 0] stride: [2, 2] dilation: [1, 1] group_count: 2 }
			input { layout: LAYOUT_NCHW shape { dims: [5, 4, 8, 8] } } input { layout: LAYOUT_NCHW shape { dims: [5, 6, 4, 4] } }
			output { layout: LAYOUT_NCHW shape { dims: [6, 2, 3, 3] } }`,
	} {
		c := parseOne(t, text)
		got, err := c.Node()
		if err != nil {
			t.Fatal(err)
		}
		got.TestParam = nil
		for _, tensor := range slices.Concat(got.Input, got.Output) {
			tensor.Id, tensor.Dtype, tensor.RandomData = nil, nil, nil
		}
		var node schema.Node
		if err := (prototext.UnmarshalOptions{AllowPartial: true}).Unmarshal([]byte(want), &node); err != nil || !proto.Equal(got, &node) {
			t.Errorf("%s: %v\ngot %v", text, err, got)
		}
	}
}

// drawPlain writes a convolution instruction that obeys HLO's rules for shapes.
func drawPlain(t *rapid.T) string {
	n := func(least, most int) int { return rapid.IntRange(least, most).Draw(t, "n") }
	form, rank, groups := n(0, 2), n(0, 3), n(1, 3)
	batch, in, out := n(1, 2), n(1, 2), groups*n(1, 2)
	dims, grouping := [3][]int{{batch, groups * in}, {out, in}, {batch, out}}, "feature"
	if form == 2 {
		dims[0], grouping = []int{groups * batch, in}, "batch"
	}
	window := map[string][]string{}
	for range rank {
		x, size, stride, dilation, spacing, low, high := n(4, 7), n(1, 3), n(1, 3), n(1, 2), 1, n(-1, 2), n(-1, 2)
		if form == 1 {
			stride, spacing = 1, n(1, 3)
		}
		reach := (size - 1) * dilation
		if form == 1 {
			low, high = min(low, reach), min(high, reach+spacing-1)
		}
		room := (x-1)*spacing + low + high - reach
		if room < 0 {
			t.Skip("an empty result")
		}
		for i, extent := range []int{x, size, room/stride + 1} {
			dims[i] = append(dims[i], extent)
		}
		for name, value := range map[string]any{"size": size, "stride": stride, "rhs_dilate": dilation, "lhs_dilate": spacing, "pad": fmt.Sprint(low, "_", high)} {
			window[name] = append(window[name], fmt.Sprint(value))
		}
	}
	list := func(v []int) string { return strings.ReplaceAll(strings.Trim(fmt.Sprint(v), "[]"), " ", ",") }
	element, axes := rapid.SampledFrom([]string{"f16", "bf16", "f32", "f64"}).Draw(t, "type"), rapid.Permutation([]int{0, 1, 2, 3, 4}[:rank+2])
	var shapes, labels [3]string
	for i, names := range []string{"bf012", "oi012", "bf012"} {
		var shuffled []int
		for _, axis := range axes.Draw(t, "labels") {
			shuffled, labels[i] = append(shuffled, dims[i][axis]), labels[i]+names[axis:axis+1]
		}
		shapes[i] = fmt.Sprintf("%s[%s]{%s}", element, list(shuffled), list(axes.Draw(t, "layout")))
	}
	fields := ""
	for name, values := range window {
		fields += " " + name + "=" + strings.Join(values, "x")
	}
	return fmt.Sprintf("%s convolution(%s, %s), window={%s}, dim_labels=%s_%s->%s, %s_group_count=%d",
		shapes[2], shapes[0], shapes[1], fields, labels[0], labels[1], labels[2], grouping, groups)
}

func TestValidInstructionsMakeCasesThatPass(t *testing.T) {
	r := runner.Runner{Backend: backend.CPU(1)}
	rapid.Check(t, func(t *rapid.T) {
		text := drawPlain(t)
		node, err := ParseHLO(text)[0].Node()
		var c *cases.Case
		if err == nil {
			c, err = cases.New("drawn", node, cases.Options{})
		}
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		for result := range r.Test(t.Context(), []runner.Source{{Path: "drawn", Case: c}}) {
			if result.Status != runner.Pass {
				t.Fatalf("%s: %s: %v", text, result.Status, result.Err)
			}
		}
	})
}

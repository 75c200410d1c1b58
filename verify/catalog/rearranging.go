package catalog

import (
	"fmt"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/vision"
)

var (
	maskedRows   = required("mask_h_idx", "[M], int32")
	maskedCols   = required("mask_w_idx", "[M], int32")
	maskedFields = map[string]string{
		"x": "feature", "columns": "col", "rows": "mask_h_idx", "cols": "mask_w_idx", "KernelHeight": "kernel_h", "KernelWidth": "kernel_w",
	}
	psamaskFields = map[string]string{"grad": "dy", "MaskHeight": "h_mask", "MaskWidth": "w_mask"}
	tinShifts     = required("shifts", "[N, G], int32")
)

// rearrangingOps are the vision operators that only move elements.
var rearrangingOps = []*Op{{
	Name:    "active_rotated_filter_forward",
	Summary: "Make rotated copies of oriented filters",
	Contract: `With E = O*K*K, and input as [A, B, E], indices as [E, R] and output as [A, R, B, E]:
output[a, r, b, indices[e, r] - 1] = input[a, b, e]. An index
outside 1 to E is an error. The last e wins a place; one that gets none is 0.`,
	Inputs:   []Operand{required("input", "[A, B, O, K, K]"), required("indices", "[O, K, K, R], int32")},
	Outputs:  []Operand{required("output", "[A*R, B*O, K, K]")},
	DTypes:   floats(),
	Exact:    true,
	Fields:   map[string]string{"x": "input"},
	FLOPs:    perOutput(0),
	Generate: generateRotatedFilter,
	Bind:     binary(vision.ActiveRotatedFilter),
}, {
	Name:    "psamask_forward",
	Summary: "Lay each pixel's attention mask over the map",
	Contract: `Cell (i, j) of the mask of pixel (p, q) lies on p' = p + i - (h_mask - 1)/2 and
q' = q + j - (w_mask - 1)/2, rounding down. If that is on the map, it is copied to
y[n, p, q, p'*W + q'] (psa_type 0, collect) or y[n, p', q', p*W + q] (1, distribute). The rest is 0.`,
	Inputs:   []Operand{required("x", "[N, H, W, h_mask*w_mask]")},
	Outputs:  []Operand{required("y", "[N, H, W, H*W]")},
	DTypes:   floats(),
	Exact:    true,
	Params:   "psamask_forward_param",
	Fields:   psamaskFields,
	FLOPs:    perOutput(0),
	Generate: generatePSAMask,
	Bind: func(c *Call) (Kernel, error) {
		p, err := psamaskParams(c.Node.GetPsamaskForwardParam())
		return unaryWith(c, vision.PSAMask, p), err
	},
}, {
	Name:     "psamask_backward",
	Summary:  "Gradient of psamask_forward",
	Contract: `The same elements are copied the other way. The rest is 0.`,
	Inputs:   []Operand{required("dy", "[N, H, W, H*W]")},
	Outputs:  []Operand{required("dx", "[N, H, W, h_mask*w_mask]")},
	DTypes:   floats(),
	Exact:    true,
	Params:   "psamask_backward_param",
	Fields:   psamaskFields,
	FLOPs:    perOutput(0),
	Generate: generatePSAMaskBackward,
	Bind: func(c *Call) (Kernel, error) {
		p, err := psamaskParams(c.Node.GetPsamaskBackwardParam())
		return unaryWith(c, vision.PSAMaskBackward, p), err
	},
}, {
	Name:    "masked_im2col_forward",
	Summary: "Copy the windows of chosen pixels into columns",
	Contract: `data_col[(c*kernel_h + i)*kernel_w + j, m] is feature[0, c, mask_h_idx[m] - pad_h + i,
mask_w_idx[m] - pad_w + j], or 0 off the map. Indices may repeat, or lie off the map.`,
	Inputs:   []Operand{required("feature", "[1, C, H, W]"), maskedRows, maskedCols},
	Outputs:  []Operand{required("data_col", "[C*kernel_h*kernel_w, M]")},
	DTypes:   floats(),
	Exact:    true,
	Params:   "masked_im2col_forward_param",
	Fields:   maskedFields,
	FLOPs:    perOutput(0),
	Generate: generateMaskedIm2Col,
	Bind: func(c *Call) (Kernel, error) {
		m := c.Node.GetMaskedIm2ColForwardParam()
		p := vision.MaskedIm2ColParams{
			KernelHeight: int(m.GetKernelH()), KernelWidth: int(m.GetKernelW()), PadHeight: int(m.GetPadH()), PadWidth: int(m.GetPadW()),
		}
		return func(cx *compute.Context) error {
			return errOf(vision.MaskedIm2Col(cx, c.Out[0], c.In[0], c.In[1], c.In[2], p))
		}, nil
	},
}, {
	Name:    "masked_col2im_forward",
	Summary: "Copy columns to chosen pixels",
	Contract: `im[0, c, mask_h_idx[m], mask_w_idx[m]] = col[c, m], and the rest is 0. A pixel off the map is
an error. If one is chosen twice, the last m wins.`,
	Inputs:   []Operand{required("col", "[C, M]"), maskedRows, maskedCols},
	Outputs:  []Operand{required("im", "[1, C, H, W]")},
	DTypes:   floats(),
	Exact:    true,
	Fields:   maskedFields,
	FLOPs:    perOutput(0),
	Generate: generateMaskedCol2Im,
	Bind: func(c *Call) (Kernel, error) {
		im := c.Out[0].Shape()
		if len(im) != 4 {
			return nil, fmt.Errorf("output im has shape %v, expected [1, C, H, W]", im)
		}
		return func(cx *compute.Context) error {
			return errOf(vision.MaskedCol2Im(cx, c.Out[0], c.In[0], c.In[1], c.In[2], im[2], im[3]))
		}, nil
	},
}, {
	Name:    "tin_shift_forward",
	Summary: "Shift groups of channels in time",
	Contract: `output[n, t, c] = input[n, t - shifts[n, g], c], or 0 if the clip has no such frame.
g is c's group, of G equal ones.`,
	Inputs:   []Operand{required("input", "[N, T, C, S]"), tinShifts},
	Outputs:  []Operand{required("output", "as input")},
	DTypes:   floats(),
	Exact:    true,
	Fields:   map[string]string{"x": "input"},
	FLOPs:    perOutput(0),
	Generate: generateTINShift("input", "output"),
	Bind:     binary(vision.TINShift),
}, {
	Name:     "tin_shift_backward",
	Summary:  "The backward pass of tin_shift_forward in MLU-OPS and mmcv",
	Contract: `The same function as tin_shift_forward. It is the true gradient only once the shifts are negated.`,
	Inputs:   []Operand{required("grad_output", "[N, T, C, S]"), tinShifts},
	Outputs:  []Operand{required("grad_input", "as grad_output")},
	DTypes:   floats(),
	Exact:    true,
	Fields:   map[string]string{"x": "grad_output"},
	FLOPs:    perOutput(0),
	Generate: generateTINShift("grad_output", "grad_input"),
	Bind:     binary(vision.TINShift),
}}

// psamaskMessage is what the parameters of the two directions have in common.
type psamaskMessage interface {
	GetHMask() int32
	GetWMask() int32
	GetPsaType() int32
}

func psamaskParams(m psamaskMessage) (vision.PSAMaskParams, error) {
	distribute, err := choose("psa_type", m.GetPsaType(), false, true)
	return vision.PSAMaskParams{MaskHeight: int(m.GetHMask()), MaskWidth: int(m.GetWMask()), Distribute: distribute}, err
}

package catalog

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

const quantizedOperands = `

An int8 or int16 operand holds codes q that stand for (q - offset)*2^position/scale,
and d is then float16 or float32. A float operand with such an onchip_dtype is first
rounded to codes. Parameters that a case does not store are fitted to the data: by
quant_mode for a, and as position and scale for b.`

var denseOps = []*Op{{
	Name:    "matmul",
	Summary: "Matrix product with a fused epilogue",
	Contract: `d = act((alpha*a*b + beta*c + bias)*scale_alpha + scale_beta). The flags use_beta
and has_* say which terms are present; their inputs follow b in this order, without
gaps. With beta 0, c is not read. act has its default coefficients, and is not GLU.` + quantizedOperands,
	Inputs: []Operand{
		required("a", "[M, K], or [K, M] if is_trans_a"), required("b", "[K, N], or [N, K] if is_trans_b"),
		optional("c", "[M, N]"), optional("bias", "N elements"), optional("scale_alpha", "N elements"), optional("scale_beta", "N elements"),
	},
	Outputs:  []Operand{required("d", "[M, N]")},
	Generate: generateMatMul,
	DTypes:   floats(tensor.Int8, tensor.Int16),
	Params:   "matmul_param",
	Fields:   map[string]string{"Scale": "scale_alpha", "Shift": "scale_beta", "Activation": "activation_mode"},
	Traits:   func(n *schema.Node) Traits { return Traits{Fit: operandFits(n.GetMatmulParam().GetQuantMode())} },
	FLOPs:    func(c *Call) int { return productFLOPs(c, c.Node.GetMatmulParam().GetIsTransA()) },
	Bind: func(c *Call) (Kernel, error) {
		params, err := MatMulParams(c)
		return binaryWith(c, dense.MatMul, params), cmp.Or(err, floatResult(c))
	},
}, {
	Name:    "batch_matmul_bcast",
	Summary: "Matrix products over broadcast batches",
	Contract: `d = alpha*a*b + beta*c for each batch item. c is present exactly when beta is not 0,
and d overwrites it. alpha 0 drops the product, even a NaN. is_transb defaults to
true; use_stride ignores both flags. A cast_mode other than BYPASS takes the place
of quant_mode, and the ONLINE modes are invalid.` + quantizedOperands,
	Inputs: []Operand{
		required("a", "[..., M, K], or [..., K, M] if is_transa"), required("b", "[..., K, N], or [..., N, K] if is_transb"),
		optional("c", "as d"),
	},
	Outputs:  []Operand{required("d", "[..., M, N]")},
	Generate: generateBatchMatMul,
	DTypes:   floats(tensor.Int8, tensor.Int16),
	Params:   "batch_matmul_bcast_param",
	Traits: func(n *schema.Node) Traits {
		fits, _ := batchFits(n.GetBatchMatmulBcastParam()) // Bind reports an invalid mode
		return Traits{Fit: fits, InPlace: map[int]int{0: 2}}
	},
	FLOPs: func(c *Call) int {
		p := c.Node.GetBatchMatmulBcastParam()
		return productFLOPs(c, p.GetIsTransa() && !p.GetUseStride())
	},
	Bind: func(c *Call) (Kernel, error) {
		p := c.Node.GetBatchMatmulBcastParam()
		_, errMode := batchFits(p)
		terms, errTerms := flagged(c.In[2:], "beta", p.GetBeta() != 0)
		return binaryWith(c, dense.BatchMatMul, dense.BatchMatMulParams{
			TransA: p.GetIsTransa() && !p.GetUseStride(), TransB: p.GetIsTransb() && !p.GetUseStride(),
			Alpha: new(float64(p.GetAlpha())), Beta: float64(p.GetBeta()), C: terms[0],
			Quantization: dense.Quantization{A: c.Formats[0], B: c.Formats[1]}, AllowTF32: p.GetAllowTf32() != 0,
		}), cmp.Or(errMode, errTerms, floatResult(c))
	},
}}

// MatMulParams returns what a call of matmul asks for.
func MatMulParams(c *Call) (dense.MatMulParams, error) {
	p := c.Node.GetMatmulParam()
	terms, err := flagged(c.In[2:], "use_beta and has_*", p.GetUseBeta(), p.GetHasBias(), p.GetHasScaleAlpha(), p.GetHasScaleBeta())
	params := dense.MatMulParams{
		TransA: p.GetIsTransA(), TransB: p.GetIsTransB(), Alpha: new(float64(p.GetAlpha())),
		C: terms[0], Bias: terms[1], Scale: terms[2], Shift: terms[3],
		Quantization: dense.Quantization{A: c.Formats[0], B: c.Formats[1]}, AllowTF32: p.GetAllowTf32() != 0,
	}
	if p.GetUseBeta() {
		params.Beta = float64(p.GetBeta())
	}
	if p.GetHasActivation() {
		params.Activation.Mode = activationMode(p.GetActivationMode())
	}
	return params, err
}

// floatResult declines the quantised results that MLU-OPS allows but does not define.
func floatResult(c *Call) error {
	if dtype := c.Out[0].DType(); dtype == tensor.Int8 || dtype == tensor.Int16 {
		return fmt.Errorf("%w: a result in %v", errors.ErrUnsupported, dtype)
	}
	return nil
}

// productFLOPs counts a multiplication and an addition for each of the K terms of each result.
func productFLOPs(c *Call, transA bool) int {
	axis := c.In[0].Rank() - 1
	if transA {
		axis--
	}
	return 2 * c.In[0].Shape()[axis] * c.Out[0].Len()
}

// operandFits returns how the two operands of a product are quantised.
func operandFits(mode schema.QuantizeMode) []numfmt.FixedMode {
	first := numfmt.FitPositionScale
	switch mode {
	case schema.QuantizeMode_QUANTIZE_POSITION:
		first = numfmt.FitPosition
	case schema.QuantizeMode_QUANTIZE_POSITION_SCALE_OFFSET:
		first = numfmt.FitPositionScaleOffset
	}
	return []numfmt.FixedMode{first, numfmt.FitPositionScale}
}

func batchFits(p *schema.BatchMatMulBCastParam) ([]numfmt.FixedMode, error) {
	switch p.GetCastMode() {
	case schema.MatMulCastMode_MLUOP_MATMUL_BYPASS_QUANTIZE:
		return operandFits(p.GetQuantMode()), nil
	case schema.MatMulCastMode_MLUOP_MATMUL_OFFLINE_SYMMETRIC_QUANTIZE:
		return operandFits(schema.QuantizeMode_QUANTIZE_POSITION_SCALE), nil
	case schema.MatMulCastMode_MLUOP_MATMUL_OFFLINE_ASYMMETRIC_QUANTIZE:
		return operandFits(schema.QuantizeMode_QUANTIZE_POSITION_SCALE_OFFSET), nil
	case schema.MatMulCastMode_MLUOP_MATMUL_NO_QUANTIZE:
		return nil, nil
	}
	return nil, fmt.Errorf("cast_mode is %v, expected an OFFLINE mode, NO_QUANTIZE or BYPASS", p.GetCastMode())
}

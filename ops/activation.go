package ops

import "fmt"

// An Activation is a nonlinearity, on its own or as the last step of another
// operator. The zero value is the identity.
type Activation struct {
	Mode Mode

	// The coefficients of the modes' formulas.
	Coef, Gamma, Scale *float64

	// Approximate makes GELU replace erf(x/√2) by tanh(√(2/π)·(x + 0.044715·x³)).
	Approximate bool

	// Axis is the one that GLU halves; negative counts from the end. Default −1.
	Axis *int
}

// A Mode is the formula of an Activation. NaN gives NaN in every mode.
type Mode uint8

// The modes, with the defaults of their coefficients. σ(x) is 1/(1 + e^−x).
const (
	Identity    Mode = iota
	ReLU             // max(x, 0)
	ReLU6            // min(max(x, 0), 6)
	ClippedReLU      // min(max(x, 0), Coef); 6
	LeakyReLU        // x if x > 0, else Coef·x; 0.01
	TFLeakyReLU      // max(x, Coef·x); 0.2
	CaffeReLU6       // min(x, 6) if x > 0, else Coef·x; 0
	Sigmoid          // σ(x)
	LogSigmoid       // ln σ(x)
	HardSigmoid      // min(max(Gamma·x + Scale, 0), 1); 1/6 and 0.5
	Tanh             // tanh x
	SiLU             // x·σ(x)
	Swish            // the same as SiLU
	HardSwish        // x·min(max(x + 3, 0), 6)/6
	GELU             // x·(1 + erf(x/√2))/2
	ELU              // x if x > 0, else Coef·(e^x − 1); 1
	SELU             // Scale·(x if x > 0, else Gamma·(e^x − 1)); Gamma 1.6733, Scale 1.0507
	ELUv2            // Scale·(x if x > 0, else Gamma·(e^(Coef·x) − 1)); all 1
	HardShrink       // 0 if |x| ≤ Coef, else x; 0.5
	SoftShrink       // sign(x)·max(|x| − Coef, 0); 0.5
	GLU              // a·σ(b), where a and b are the halves of x along Axis

	// ModeCount is the number of modes.
	ModeCount
)

var modeNames = [ModeCount]string{
	"identity", "relu", "relu6", "clipped_relu", "leakyrelu", "tf_leakyrelu", "caffe_relu6",
	"sigmoid", "logsigmoid", "hardsigmoid", "tanh", "silu", "swish", "hardswish", "gelu",
	"elu", "selu", "elu_v2", "hardshrink", "softshrink", "glu",
}

// String returns the mode's name in MLU-OPS, in lower case and without its prefix.
func (m Mode) String() string {
	if m >= ModeCount {
		return fmt.Sprintf("mode(%d)", m)
	}
	return modeNames[m]
}

package dense

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A ConvConfig says how to run a convolution. It is XLA's ConvolutionBackendConfig.
// Algorithm and knob numbers mean something only to the backend that they were chosen on.
type ConvConfig struct {
	Algorithm int64           // or AnyAlgorithm
	TensorOps bool            // tensor cores are allowed
	Knobs     map[int64]int64 // the attribute's knob_ids and knob_values
	Frontend  bool            // is_cudnn_frontend. Recent XLA writes false for engines too
	Workspace int64           // bytes, or UnknownWorkspace

	// Each layout lists a tensor's axes from the fastest-varying to the slowest, or is nil if unknown.
	Operand0Layout, Operand1Layout, ResultLayout []int

	ReorderedInt8 bool // the filter is in cuDNN's order for int8x32; a later addition to the attribute
}

const (
	// AnyAlgorithm leaves the choice to the backend.
	AnyAlgorithm = -1
	// UnknownWorkspace is the Workspace of a config that does not state one.
	UnknownWorkspace = -1
)

// maxConvConfigText leaves room for the serialised graph that XLA's JSON may carry.
const maxConvConfigText = 1 << 20

// ParseConvConfig reads a config in any of three notations, in either letter case:
//
//	eng28{k2=3,k3=0}
//	#lmhlo_gpu.convolution_backend_config<algorithm = 28, tensor_ops_enabled = false, …>
//	{"algo_id":"28","tuning_knobs":{"2":"3","3":"0"}}
//
// The JSON may also be a whole backend_config of an HLO instruction, or its cudnn_conv_backend_config.
func ParseConvConfig(text string) (ConvConfig, error) {
	c, err := parseConvConfig(text)
	if err == nil {
		err = c.Validate()
	}
	if err != nil {
		return ConvConfig{}, fmt.Errorf("convolution config: %w", err)
	}
	return c, nil
}

func parseConvConfig(text string) (ConvConfig, error) {
	if len(text) > maxConvConfigText {
		return ConvConfig{}, fmt.Errorf("%d bytes of text; the limit is %d", len(text), maxConvConfigText)
	}
	s := configScanner{text: strings.ToLower(strings.TrimPrefix(text, "\uFEFF"))}
	var c ConvConfig
	switch {
	case s.accept("{"):
		return parseConfigJSON(s.text)
	case s.accept("eng"):
		c = s.engine()
	case s.accept(attributeName):
		c = s.attribute()
	default:
		s.expected("eng28{k2=3}, " + attributeName + "<…> or a JSON object")
	}
	s.end()
	return c, s.err
}

// Validate reports a field that no config may hold.
func (c ConvConfig) Validate() error {
	if c.Algorithm < AnyAlgorithm {
		return fmt.Errorf("algorithm is %d, expected -1 or more", c.Algorithm)
	}
	if c.Workspace < UnknownWorkspace {
		return fmt.Errorf("workspace_size is %d, expected -1 or more", c.Workspace)
	}
	return errors.Join(checkPermutation("operand_0_layout", c.Operand0Layout),
		checkPermutation("operand_1_layout", c.Operand1Layout), checkPermutation("result_layout", c.ResultLayout))
}

func checkPermutation(name string, layout []int) error {
	for i, axis := range slices.Sorted(slices.Values(layout)) {
		if axis != i {
			return fmt.Errorf("%s is not a permutation of 0 to %d", name, len(layout)-1)
		}
	}
	return nil
}

// KnobIDs returns the knobs that are set, in ascending order.
func (c ConvConfig) KnobIDs() []int64 { return slices.Sorted(maps.Keys(c.Knobs)) }

// String writes the algorithm and its knobs as XLA's logs do: eng28{k2=3,k3=0}.
func (c ConvConfig) String() string {
	knobs := make([]string, 0, len(c.Knobs))
	for _, id := range c.KnobIDs() {
		knobs = append(knobs, fmt.Sprintf("k%d=%d", id, c.Knobs[id]))
	}
	return fmt.Sprintf("eng%d{%s}", c.Algorithm, strings.Join(knobs, ","))
}

func (c *ConvConfig) setKnob(id, value int64) error {
	if _, set := c.Knobs[id]; set {
		return fmt.Errorf("knob %d is set twice", id)
	}
	if c.Knobs == nil {
		c.Knobs = map[int64]int64{}
	}
	c.Knobs[id] = value
	return nil
}

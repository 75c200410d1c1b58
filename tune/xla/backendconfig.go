package xla

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/ops/dense"
)

// activations are the names of XLA's ActivationMode, by number. The MLIR dialect numbered them differently.
var activations = []string{"knone", "ksigmoid", "krelu", "krelu6", "krelux", "ktanh", "kbandpass", "kelu", "kleakyrelu", "kgeluexact"}

// readBackendConfig reads the lower-case JSON of a custom call, which older XLA wrote as a string.
func (c *Conv) readBackendConfig(text string) (err error) {
	if strings.HasPrefix(text, `"`) {
		if text, err = strconv.Unquote(text); err != nil {
			return errors.New("backend_config: not a valid string")
		}
	}
	if err := c.readJSON(cmp.Or(text, "{}")); err != nil {
		return fmt.Errorf("backend_config: %w", err)
	}
	return nil
}

func (c *Conv) readJSON(text string) error {
	type convConfig struct {
		ConvResultScale, SideInputScale, LeakyReLUAlpha json.Number // proto3 leaves out a 0, even as a scale
		ActivationMode, Algorithm                       json.RawMessage
	}
	var outer struct {
		convConfig
		CudnnConvBackendConfig *convConfig
	}
	// Without underscores, both spellings of a key match the fields' names.
	if err := json.Unmarshal([]byte(strings.ReplaceAll(text, "_", "")), &outer); err != nil {
		return err
	}
	inner := cmp.Or(outer.CudnnConvBackendConfig, &outer.convConfig)
	for into, number := range map[*float64]json.Number{&c.ResultScale: inner.ConvResultScale, &c.SideInputScale: inner.SideInputScale, &c.LeakyReLUAlpha: inner.LeakyReLUAlpha} {
		var err error
		if *into, err = cmp.Or(number, "0").Float64(); err != nil {
			return err
		}
	}

	c.Activation = cmp.Or(scalar(inner.ActivationMode), "0")
	if n, err := strconv.Atoi(c.Activation); err == nil && n >= 0 && n < len(activations) {
		c.Activation = activations[n]
	} else if !slices.Contains(activations, c.Activation) {
		return unsupported("activation_mode %.24q", c.Activation)
	}

	switch algorithm := scalar(inner.Algorithm); {
	case algorithm == "":
	case algorithm[0] != '{':
		c.Note = legacyNote(algorithm)
	default:
		return c.choose(text)
	}
	return nil
}

// scalar returns a JSON value without its quotes, or "" for none.
func scalar(value json.RawMessage) string {
	return strings.Trim(strings.TrimPrefix(string(value), "null"), `"`)
}

// choose takes a config in any notation as XLA's choice.
func (c *Conv) choose(text string) error {
	config, err := dense.ParseConvConfig(text)
	if err == nil && config.Algorithm != dense.AnyAlgorithm {
		c.Config = &config
	}
	return err
}

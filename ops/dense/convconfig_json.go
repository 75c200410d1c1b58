package dense

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// JSON writes the config as XLA writes the "algorithm" of a cudnn_conv_backend_config.
// That has no place for the layouts, which are on the instruction's shapes, or for ReorderedInt8.
func (c ConvConfig) JSON() string {
	mathType, workspace := "DEFAULT_MATH", ""
	if c.TensorOps {
		mathType = "TENSOR_OP_MATH"
	}
	if c.Workspace != UnknownWorkspace {
		workspace = fmt.Sprintf(`,"workspace_size":"%d"`, c.Workspace)
	}
	var knobs []string
	for _, id := range c.KnobIDs() {
		knobs = append(knobs, fmt.Sprintf(`"%d":"%d"`, id, c.Knobs[id]))
	}
	return fmt.Sprintf(`{"algo_id":"%d","math_type":"%s","tuning_knobs":{%s},"is_cudnn_frontend":%t%s}`,
		c.Algorithm, mathType, strings.Join(knobs, ","), c.Frontend, workspace)
}

// parseConfigJSON reads lower-case proto3 JSON.
func parseConfigJSON(text string) (ConvConfig, error) {
	r := configJSON{ConvConfig: ConvConfig{Workspace: UnknownWorkspace}}
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return ConvConfig{}, err
	}
	err := eachMember([]byte(text), r.outer)
	if !r.chosen {
		r.Algorithm = AnyAlgorithm
	}
	return r.ConvConfig, err
}

// A configJSON has a method for the members of each of XLA's three nested objects.
// Each falls back on the next, since the text may start at any of them.
type configJSON struct {
	ConvConfig
	chosen bool // an algorithm was given, if only by its default of 0
}

// protoName is the same for both spellings that proto3 JSON allows: algo_id and algoId.
func protoName(key string) string { return strings.ReplaceAll(key, "_", "") }

func (r *configJSON) outer(key string, value []byte) error {
	if protoName(key) == "cudnnconvbackendconfig" {
		return eachMember(value, r.inner)
	}
	return r.inner(key, value)
}

func (r *configJSON) inner(key string, value []byte) error {
	switch protoName(key) {
	case "algorithm":
		r.chosen = true
		return eachMember(value, r.algorithm)
	case "reorderedint8nchwvect":
		return json.Unmarshal(value, &r.ReorderedInt8)
	}
	return r.algorithm(key, value)
}

func (r *configJSON) algorithm(key string, value []byte) (err error) {
	switch protoName(key) {
	case "algoid":
		r.Algorithm, err = protoInteger(string(value))
	case "workspacesize":
		r.Workspace, err = protoInteger(string(value))
	case "iscudnnfrontend":
		err = json.Unmarshal(value, &r.Frontend)
	case "tuningknobs":
		err = eachMember(value, r.knob)
	case "mathtype":
		name := string(value)
		r.TensorOps = name == `"tensor_op_math"` || name == "1"
		if !r.TensorOps && name != `"default_math"` && name != "0" {
			err = fmt.Errorf("found %.24s, expected DEFAULT_MATH or TENSOR_OP_MATH", name)
		}
	default:
		return nil
	}
	r.chosen = true
	return err
}

func (r *configJSON) knob(key string, value []byte) error {
	id, idErr := protoInteger(key)
	setting, err := protoInteger(string(value))
	return cmp.Or(idErr, err, r.setKnob(id, setting))
}

// protoInteger reads a number, in quotes or not.
func protoInteger(text string) (int64, error) {
	n, err := strconv.ParseInt(strings.Trim(text, `"`), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("found %.24s, expected a 64-bit integer", text)
	}
	return n, nil
}

// eachMember visits the members of a valid JSON value in order, repeats included. A null is no member.
func eachMember(object []byte, visit func(key string, value []byte) error) error {
	d := json.NewDecoder(bytes.NewReader(object))
	if first, _ := d.Token(); first != json.Delim('{') {
		return errors.New("expected an object")
	}
	for d.More() {
		key, keyErr := d.Token()
		var value json.RawMessage
		err := cmp.Or(keyErr, d.Decode(&value))
		if err == nil && string(value) != "null" {
			err = visit(fmt.Sprint(key), value)
		}
		if err != nil {
			return fmt.Errorf("%.40s: %w", key, err)
		}
	}
	return nil
}

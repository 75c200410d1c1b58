package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/opkiln/opkiln/verify/cases/schema"
)

// An Entry is one case of a config, described but without data.
type Entry struct {
	// Node has the criteria that the config names. It has thresholds too, unless they are to be derived.
	Node *schema.Node
	// Stored asks for a baseline in the case, and Split for the data in files of its own.
	Stored, Split bool
	// Ignored lists the op_params that the operator does not have.
	Ignored []string

	folder string
	inputs []*source
}

// Entry returns the case with the given index. Errors name the file and the case.
func (c *Config) Entry(index int) (*Entry, error) {
	e, err := c.describe(index)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Place(index), err)
	}
	return e, nil
}

// Place names a case of the config in messages.
func (c *Config) Place(index int) string {
	if c.Combined {
		return fmt.Sprintf("%s: combination %d", c.Path, index)
	}
	return fmt.Sprintf("%s: manual_data[%d]", c.Path, index)
}

func (c *Config) describe(index int) (*Entry, error) {
	var inputs, outputs []object
	var sharedParams, sharedProto, ownParams, ownProto object
	if err := cmp.Or(
		c.top.get(fields{"op_params": &sharedParams, "proto_params": &sharedProto}),
		c.entry(index).get(fields{"inputs": &inputs, "outputs": &outputs, "op_params": &ownParams, "proto_params": &ownProto}),
	); err != nil {
		return nil, err
	}
	if len(inputs)+len(outputs) > maxTensors {
		return nil, fmt.Errorf("there are more than %d tensors", maxTensors)
	}
	const dynamicKey = "if_dynamic_threshold" // a setting, though it may stand among the parameters
	params := merged(sharedParams, ownParams)
	settings := merged(sharedParams.only(dynamicKey), sharedProto, c.top, ownParams.only(dynamicKey), ownProto)
	delete(params, dynamicKey)

	e := &Entry{Node: &schema.Node{OpName: &c.Op.Name}, folder: filepath.Dir(c.Path)}
	return e, cmp.Or(e.readSettings(settings), c.readParams(e, params), c.readTensors(e, index, inputs, outputs))
}

func (e *Entry) readSettings(o object) error {
	var criteria, platforms []string
	var thresholds []json.Number
	var dynamic flag
	device := "cpu"
	err := o.get(fields{
		"device": &device, "evaluation_criterion": &criteria, "evaluation_threshold": &thresholds,
		"if_dynamic_threshold": &dynamic, "large_tensor": (*flag)(&e.Split), "supported_mlu_platform": &platforms,
	})
	if err != nil {
		return err
	}
	where, err := named[schema.Device]("device", "", device)
	if e.Stored = where != schema.Device_CPU; err != nil {
		return err
	}
	for _, name := range platforms {
		platform, err := named[schema.MLUPlatform]("supported_mlu_platform", "MLU", name)
		if err != nil {
			return err
		}
		e.Node.SupportedMluPlatform = append(e.Node.SupportedMluPlatform, platform)
	}
	for _, name := range criteria {
		criterion, err := named[schema.EvaluationCriterion]("evaluation_criterion", "", name)
		if err != nil {
			return err
		}
		e.Node.EvaluationCriterion = append(e.Node.EvaluationCriterion, criterion)
	}
	if dynamic || len(thresholds) == 0 {
		return nil
	}
	return setThresholds(e.Node, thresholds)
}

// setThresholds takes one for each criterion, or a real and an imaginary one.
func setThresholds(n *schema.Node, thresholds []json.Number) error {
	paired := len(thresholds) == 2*len(n.EvaluationCriterion)
	if !paired && len(thresholds) != len(n.EvaluationCriterion) {
		return fmt.Errorf("evaluation_threshold has %d values, expected one or two for each of %d criteria", len(thresholds), len(n.EvaluationCriterion))
	}
	for i, text := range thresholds {
		switch value, err := text.Float64(); {
		case err != nil:
			return fmt.Errorf("evaluation_threshold[%d] is %.40q, expected a number", i, text)
		case paired && i%2 == 1:
			n.EvaluationThresholdImag = append(n.EvaluationThresholdImag, value)
		default:
			n.EvaluationThreshold = append(n.EvaluationThreshold, value)
		}
	}
	return nil
}

// named finds a value of one of the schema's enums, in any letter case, with or without its prefix.
func named[E interface {
	~int32
	protoreflect.Enum
}](key, prefix, name string) (E, error) {
	var known []string
	values := E(0).Descriptor().Values()
	for i := range values.Len() {
		full := string(values.Get(i).Name())
		short := strings.TrimPrefix(full, prefix)
		if strings.EqualFold(name, short) || strings.EqualFold(name, full) {
			return E(values.Get(i).Number()), nil
		}
		known = append(known, strings.ToLower(short))
	}
	return 0, fmt.Errorf("%s is %.40q, expected one of %s", key, name, strings.Join(known, ", "))
}

// readParams sets the fields of the operator's message that have the names of the keys.
func (c *Config) readParams(e *Entry, params object) error {
	for _, key := range sortedKeys(params) {
		var field protoreflect.FieldDescriptor
		message := c.Op.ParamsOf(e.Node)
		if message != nil {
			field = message.Descriptor().Fields().ByName(protoreflect.Name(key))
		}
		if field == nil {
			e.Ignored = append(e.Ignored, key)
			continue
		}
		value := unwrapped(params[key])
		if field.IsList() {
			value = encoded(alternatives(params[key]))
		} else if truth := new(flag); field.Kind() == protoreflect.BoolKind && json.Unmarshal(value, truth) == nil {
			value = encoded(truth)
		} else if field.Enum() != nil {
			value = bytes.ToUpper(value)
		}
		one := message.New().Interface()
		if (protojson.UnmarshalOptions{AllowPartial: true}).Unmarshal(encoded(object{key: value}), one) != nil {
			return fmt.Errorf("op_params: %s is %s, which is no %v; see opkiln ops %s", key, excerpt(params[key]), field.Kind(), c.Op.Name)
		}
		proto.Merge(message.Interface(), one)
	}
	return nil
}

package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ops"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

// A Call is a case with its tensors in memory.
type Call struct {
	Op   *Op
	Node *schema.Node // the parameters, and a description of each tensor
	// In and Out have an entry for each tensor of the case; it is nil if that is null or never read.
	In, Out []*tensor.Tensor
	// Formats gives the fixed-point format of each input. Its Bits are 0 for data that has none.
	Formats []numfmt.Fixed
	// Algorithm, if set, is the ID of the one to run, in place of the case's or the backend's choice.
	Algorithm string
}

// An Algorithm is one way in which a backend can run a call.
type Algorithm struct {
	ID        string `json:"id"`                 // for Call.Algorithm, as in eng28{k2=3}
	Name      string `json:"name,omitempty"`     // for people
	Workspace int64  `json:"workspace"`          // bytes
	Declined  string `json:"declined,omitempty"` // why it cannot run this call
}

// Check refuses a case that lacks the tensors that op takes, and otherwise returns their traits.
// A dtype that opkiln only stores gives an error that matches errors.ErrUnsupported.
func (op *Op) Check(c *cases.Case) (traits Traits, err error) {
	inputs, inputsErr := operandsOf("inputs", op.Inputs, op.InputForms, len(c.Inputs))
	outputs, outputsErr := operandsOf("outputs", op.Outputs, op.OutputForms, len(c.Outputs))
	if err = cmp.Or(inputsErr, outputsErr); err == nil {
		traits = op.traits(c.Node)
		err = cmp.Or(checkTensors("inputs", inputs, c.Inputs, traits.Unread), checkTensors("outputs", outputs, c.Outputs, nil))
	}
	if err != nil {
		return Traits{}, fmt.Errorf("%s: %w", op.Name, err)
	}
	return traits, nil
}

func (op *Op) traits(n *schema.Node) Traits {
	if op.Traits == nil {
		return Traits{}
	}
	return op.Traits(n)
}

// operandsOf returns what a list of n tensors stands for.
func operandsOf(role string, operands []Operand, forms [][]int, n int) (listed []Operand, err error) {
	for _, position := range formOf(forms, n) {
		listed = append(listed, operands[position])
	}
	switch {
	case listed != nil:
		return listed, nil
	case forms == nil && n < len(operands) && !operands[n].Optional:
		return nil, missing(role, operands, n)
	case forms != nil || n > len(operands) && !slices.ContainsFunc(operands, func(o Operand) bool { return o.Repeated }):
		return nil, fmt.Errorf("got %d %s, expected %s", n, role, signature(operands))
	}
	return operands, nil
}

func formOf(forms [][]int, n int) []int {
	if i := slices.IndexFunc(forms, func(form []int) bool { return len(form) == n }); i >= 0 {
		return forms[i]
	}
	return nil
}

// byOperand returns the tensors of an operator with forms, with nil for each operand that the case leaves out.
func (c *Call) byOperand() (in, out []*tensor.Tensor) {
	spread := func(tensors []*tensor.Tensor, operands []Operand, forms [][]int) []*tensor.Tensor {
		if forms == nil {
			return tensors
		}
		all := make([]*tensor.Tensor, len(operands))
		for i, position := range formOf(forms, len(tensors)) {
			all[position] = tensors[i]
		}
		return all
	}
	return spread(c.In, c.Op.Inputs, c.Op.InputForms), spread(c.Out, c.Op.Outputs, c.Op.OutputForms)
}

func checkTensors(role string, operands []Operand, tensors []*cases.Tensor, unread []int) error {
	for i, t := range tensors {
		switch {
		case slices.Contains(unread, i):
		case t.Null && i < len(operands) && !operands[i].Optional:
			return missing(role, operands, i)
		case !t.Null && (!t.DType.IsNumeric() || t.OnChip == tensor.Int31):
			return fmt.Errorf("%v: %w: nothing computes in %v", t, errors.ErrUnsupported, max(t.DType, t.OnChip))
		}
	}
	return nil
}

func missing(role string, operands []Operand, i int) error {
	return fmt.Errorf("%s[%d] (%s) is missing; expected %s", role, i, operands[i].Name, signature(operands))
}

// Explain words an error of the library in the terms of a case file.
func (op *Op) Explain(err error) error {
	bad, ok := errors.AsType[*ops.ArgumentError](err)
	if !ok {
		return err
	}
	name, renamed := op.Fields[bad.Arg]
	switch {
	case renamed:
	case bad.Arg == "dst":
		name = "output " + op.Outputs[0].Name
	default:
		name = strings.ToLower(wordStart.ReplaceAllString(bad.Arg, "${1}_$2"))
	}
	return &ops.ArgumentError{Op: op.Name, Arg: name, Want: bad.Want, Got: bad.Got}
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// Cost returns the floating-point operations and the bytes of traffic that c needs in theory.
// Figures that the case states win. c must be a call that the library has accepted.
func (c *Call) Cost() (flops, bytes float64) {
	flops = float64(c.Op.FLOPs(c))
	shared := c.Op.traits(c.Node).Shared
	for i, t := range slices.Concat(c.In, c.Out) {
		if _, again := shared[i]; t != nil && !again {
			bytes += float64(min(t.Len(), t.Span()) * t.DType().Size())
		}
	}
	if c.Node.TheoryComputeOps != nil {
		flops = c.Node.GetTheoryComputeOps()
	}
	if c.Node.TheoryIoSize != nil {
		bytes = c.Node.GetTheoryIoSize()
	}
	return flops, bytes
}

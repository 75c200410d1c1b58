package tune

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tune/xla"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/runner"
)

// A Problem is a convolution to tune. It comes from [Find] or [FromCase].
type Problem struct {
	// Source has a Case, or else an Err. The Path of an instruction is FILE:LINE, or FILE#ENTRY in autotune results.
	runner.Source
	Count   int                // how many instructions are this problem
	Configs []dense.ConvConfig // found with it, or added
	Notes   []string
	Files   []string // that it was found in, or that hold its data

	added   map[string]bool
	layouts [][]int // of an instruction's operands and result, which number their axes in its own way
}

func newProblem(source runner.Source) *Problem {
	return &Problem{Source: source, Count: 1, added: map[string]bool{}}
}

// FromCase makes a problem of a convolution case. It moves the case's backend_config to Configs,
// so that the backend's own choice shows.
func FromCase(c *cases.Case) *Problem {
	p := newProblem(runner.Source{Path: c.Path, Case: c})
	p.Files = append(c.DataFiles(), c.Path)
	if param := convParam(c.Node); param.GetBackendConfig() != "" {
		config, err := dense.ParseConvConfig(param.GetBackendConfig())
		if param.BackendConfig = nil; err != nil {
			p.Err = fmt.Errorf("%s: backend_config: %w", c.Path, err)
		} else {
			p.AddConfig(config)
		}
	}
	return p
}

func fromConv(place string, c *xla.Conv) *Problem {
	p := newProblem(runner.Source{Path: place})
	node, err := c.Node()
	if err != nil {
		p.Err = fmt.Errorf("%s: %w", place, err)
		return p
	}
	p.layouts = [][]int{c.Operands[0].Layout, c.Operands[1].Layout, c.Result.Layout}
	p.Case, p.Err = cases.New(place, node, cases.Options{})
	return p
}

// convParam returns the node's extension, or nil.
func convParam(node *schema.Node) *schema.ConvolutionParam {
	param, _ := proto.GetExtension(node, schema.E_ConvolutionParam).(*schema.ConvolutionParam)
	return param
}

// FromXLA reports whether the problem was made from an instruction, and so has no case file.
func (p *Problem) FromXLA() bool { return p.Err == nil && p.layouts != nil }

// AddConfig adds a config to try, unless it names no algorithm or the same as an earlier one.
func (p *Problem) AddConfig(config dense.ConvConfig) {
	if id := config.String(); config.Algorithm != dense.AnyAlgorithm && !p.added[id] {
		p.Configs, p.added[id] = append(p.Configs, config), true
	}
}

// digest is the same for instructions that make the same case.
func (p *Problem) digest() [sha256.Size]byte {
	data, _ := proto.MarshalOptions{Deterministic: true}.Marshal(p.Case.Node) // the case was checked when it was made
	return sha256.Sum256(data)
}

// WriteCase saves a problem that is FromXLA in a folder, with the first of its configs, and returns the file's path.
// The name follows from the problem, so writing it again replaces it.
func (p *Problem) WriteCase(folder string) (string, error) {
	node, digest := proto.CloneOf(p.Case.Node), p.digest()
	if len(p.Configs) > 0 {
		param := cmp.Or(convParam(node), &schema.ConvolutionParam{})
		param.BackendConfig = new(p.Configs[0].JSON())
		proto.SetExtension(node, schema.E_ConvolutionParam, param)
	}
	path := filepath.Join(folder, fmt.Sprintf("%s_%x.prototxt", node.GetOpName(), digest[:6]))
	c, err := cases.New(path, node, cases.Options{})
	if err != nil {
		return "", err
	}
	return path, c.Write(path)
}

// Summary describes the problem in one line, for people. It is "" for one that could not be read.
func (p *Problem) Summary() string {
	if p.Case == nil {
		return ""
	}
	parts := []string{p.Case.OpName()}
	for _, t := range slices.Concat(p.Case.Inputs, p.Case.Outputs) {
		if !t.Null {
			parts = append(parts, fmt.Sprintf("%s=%v%v", t.ID, t.DType, t.Shape))
		}
	}
	param := p.Case.Node.GetConvolutionForwardParam()
	unless := func(usual int32, name string, values []int32) {
		if slices.ContainsFunc(values, func(v int32) bool { return v != usual }) {
			parts = append(parts, fmt.Sprintf("%s=%v", name, values))
		}
	}
	unless(0, "pad", param.GetPad())
	unless(1, "stride", param.GetStride())
	unless(1, "dilation", param.GetDilation())
	if groups := param.GetGroupCount(); groups != 1 {
		parts = append(parts, fmt.Sprint("groups=", groups))
	}
	if activation := convParam(p.Case.Node).GetActivation(); activation != schema.ConvolutionParam_NONE {
		parts = append(parts, strings.ToLower(activation.String()))
	}
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(part, " ", ",")
	}
	return strings.Join(parts, " ")
}

package xla

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	// definition matches up to the shape in "ROOT %name = f32[…".
	definition = regexp.MustCompile(`^\s*(?:root\s+)?%?([\w.-]+)\s*=\s*(\(*[a-z]\w*\[)`)
	// opcode follows the end of a shape.
	opcode = regexp.MustCompile(`[\])}]\s+(convolution|custom-call)\(`)

	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// maxConvs is the most that one file may have.
const maxConvs = 1 << 16

var errTooMany = fmt.Errorf("the file has more than %d convolutions; the rest is not read", maxConvs)

// ParseHLO returns the convolutions in HLO text, in order. It needs no whole module, so it also finds
// the instructions that XLA's logs quote. One that it cannot read has its Err set.
func ParseHLO(text string) (convs []Conv) {
	text = strings.ToLower(lineEnds.Replace(text))
	p := hloParser{shapes: map[string]string{}}
	var open *instruction // may continue on the next line
	finish := func(end int) {
		if open != nil {
			if c, found := p.conv(open, text[open.start:end]); found {
				convs = append(convs, c)
			}
		}
		open = nil
	}
	end, number := 0, 0
	for line := range strings.Lines(text) {
		start := end
		end, number = end+len(line), number+1
		if strings.HasPrefix(strings.TrimSpace(line), "//") {
			continue
		}
		if m := definition.FindStringSubmatchIndex(line[:min(len(line), maxDefinition)]); m != nil {
			finish(start)
			p.shapes[line[m[2]:m[3]]] = line[m[4]:min(len(line), m[4]+maxShapeText)]
		}
		if !strings.Contains(line, "convolution(") && !strings.Contains(line, "custom-call(") {
			continue // much faster than the expression
		}
		if m := opcode.FindStringSubmatchIndex(line); m != nil {
			if finish(start); len(convs) == maxConvs {
				return append(convs, Conv{Place: number, Err: errTooMany})
			}
			open = &instruction{line: number, result: lastShape(line[:m[0]+1]), plain: line[m[2]:m[3]] == string(Plain), start: start + m[1]}
		}
	}
	finish(end)
	return convs
}

// An instruction is a convolution or a custom call, read as far as its opening parenthesis.
type instruction struct {
	line   int
	result string
	plain  bool
	start  int // of its operands in the text
}

// lastShape returns the shape that text ends with, or the first element if that is a tuple.
func lastShape(text string) string {
	depth := 0
	for i := len(text) - 1; i >= 0; i-- {
		switch text[i] {
		case ')', ']', '}':
			depth++
		case '(', '[', '{':
			depth--
		case ' ', '\t', '=':
			if depth == 0 {
				return strings.TrimPrefix(text[i+1:], "(")
			}
		}
		if depth == 0 && text[i] == '(' {
			return text[i+1:]
		}
	}
	return text
}

type hloParser struct {
	// shapes has text that starts with the shape of each name. A name is defined before it is used,
	// so its latest definition is the one in the current computation.
	shapes map[string]string
}

// conv reads an instruction, given the text from its operands on. found is false for other custom calls.
func (p *hloParser) conv(in *instruction, text string) (c Conv, found bool) {
	if !in.plain && !strings.Contains(text, "__cudnn$conv") {
		return c, false
	}
	c = Conv{Place: in.line, Kind: Plain, ResultScale: 1, Activation: activations[0]}
	operands, attributes, err := splitInstruction(text)
	if err == nil && !in.plain {
		target := strings.Trim(attributes["custom_call_target"], `"`)
		if target != "" && !strings.HasPrefix(target, "__cudnn$conv") {
			return c, false
		}
		if c.Kind, err = kindOf(target); err == nil {
			err = c.readBackendConfig(attributes["backend_config"])
		}
	}
	if err == nil {
		err = cmp.Or(p.readShapes(&c, in.result, operands), c.readAttributes(attributes))
	}
	c.Err = err
	return c, true
}

func kindOf(target string) (Kind, error) {
	for _, kind := range []Kind{Forward, Fused, BackwardInput, BackwardFilter} {
		if strings.EqualFold(target, string(kind)) {
			return kind, nil
		}
	}
	if target == "" {
		return "", errors.New("custom_call_target is missing")
	}
	return "", unsupported("the custom call %.60q", target)
}

func (p *hloParser) readShapes(c *Conv, result string, operands []string) (err error) {
	if most := map[bool]int{false: 2, true: 4}[c.Kind == Fused]; len(operands) < 2 || len(operands) > most {
		return fmt.Errorf("%s cannot have %d operands", c.Kind, len(operands))
	}
	if c.Result, err = parseShape(result); err != nil {
		return fmt.Errorf("result: %w", err)
	}
	for i, operand := range operands {
		if !strings.Contains(operand, "[") {
			name := strings.TrimPrefix(operand, "%")
			if operand = p.shapes[name]; operand == "" {
				return fmt.Errorf("operand %d: %.60q has no shape, and is not defined above", i, name)
			}
		}
		shape, err := parseShape(operand)
		if err != nil {
			return fmt.Errorf("operand %d: %w", i, err)
		}
		c.Operands = append(c.Operands, shape)
	}
	return nil
}

var dimLabels = regexp.MustCompile(`^([bf0-9?]+)_([io0-9?]+)->([bf0-9?]+)$`)

func (c *Conv) readAttributes(attributes map[string]string) (err error) {
	labels := dimLabels.FindStringSubmatch(attributes["dim_labels"])
	if labels == nil {
		return fmt.Errorf("dim_labels is %.40q, expected labels such as b01f_01io->b01f", attributes["dim_labels"])
	}
	c.Labels = [3]string(labels[1:])
	c.HighestPrecision = strings.Contains(attributes["operand_precision"], "highest")
	count := func(name string) int {
		n, bad := strconv.Atoi(cmp.Or(attributes[name], "1"))
		if bad != nil || n < 1 || n > maxExtent {
			err = fmt.Errorf("%s is %.40q, expected a positive number", name, attributes[name])
		}
		return n
	}
	if c.FeatureGroups, c.BatchGroups = count("feature_group_count"), count("batch_group_count"); err != nil {
		return err
	}
	if c.Window, err = parseWindow(attributes["window"]); err != nil {
		return fmt.Errorf("window: %w", err)
	}
	return nil
}

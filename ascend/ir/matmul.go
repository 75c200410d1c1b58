package ir

import (
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

// A MatmulOperand is the vendor's MatmulType.
type MatmulOperand struct {
	Position api.TPosition
	Format   api.CubeFormat
	Elem     tensor.DType
	IsTrans  bool
	Layout   api.LayoutMode
}

// A MatmulClass is the template arguments of a Matmul.
type MatmulClass struct {
	A, B, C, Bias MatmulOperand
	Config        plain.MatmulConfig
	// Static has the numbers of a MatmulApiStaticTiling by name, but for those left to run time.
	Static map[string]int
}

// Matmul returns the template arguments of a Matmul.
func (t *Type) Matmul() MatmulClass {
	operand := func(p []*Value) MatmulOperand {
		o := MatmulOperand{Position: api.TPosition(p[0].Bits), Format: api.CubeFormat(p[1].Bits), Elem: p[2].Type.Elem}
		if len(p) > 3 {
			o.IsTrans, o.Layout = p[3].Bits != 0, api.LayoutMode(p[4].Bits)
		}
		return o
	}
	m := MatmulClass{A: operand(t.Params[:5]), B: operand(t.Params[5:10]), C: operand(t.Params[10:15]), Bias: operand(t.Params[15:18])}
	config := t.Params[18]
	words := config.knownWords()
	if cfg, isStatic := config.Type.API.Field("cfg"); isStatic {
		m.Static = map[string]int{}
		for i, word := range words[:cfg.First] {
			if int32(word) != -1 {
				m.Static[config.Type.Fields[i].Name] = int(int32(word))
			}
		}
		words = words[cfg.First:]
	}
	m.Config = plain.DecodeMatmulConfig(words)
	return m
}

// SumType returns the type in which the cube adds products of t.
func SumType(t tensor.DType) tensor.DType {
	if IsFloat(t) {
		return tensor.Float32
	}
	return tensor.Int32
}

// Kind returns that of the kernel being made.
func (b *Builder) Kind() KernelKind { return b.kernel.Kind }

// HasServer reports whether the kernel's Matmul calls go from vector cores to a cube core.
func (k *Kernel) HasServer(chip *Chip) bool { return !chip.Coupled && k.Kind.Vectors > 0 }

func checkMatmul(op *Op, k *Kernel, chip *Chip) error {
	m := op.Result.Type.Matmul()
	if !chip.Coupled && !k.Kind.Has(CubeCore) {
		return fmt.Errorf("needs a cube core, which a %v kernel lacks", k.Kind)
	}
	inputs, results, biases := []tensor.DType{tensor.Float16, tensor.BFloat16, tensor.Float32, tensor.Int8, tensor.Int4x2},
		[]tensor.DType{tensor.Int32, tensor.Float16, tensor.Int8}, []tensor.DType{tensor.Int32}
	if IsFloat(m.A.Elem) {
		results, biases = inputs[:4], []tensor.DType{tensor.Float32, tensor.Float16}
	}
	if m.Bias.Elem == m.C.Elem { // the vendor's default, which a Matmul without a bias keeps
		biases = results
	}
	formats := []api.CubeFormat{api.CubeND, api.CubeNZ}
	factorsIn, resultIn, biasIn := k.matmulMemories(chip)
	if chip.Family == table.Ascend950 {
		formats = append(formats, api.CubeColumnMajor)
	}
	return errors.Join(
		checkCubeType(m.A.Elem, chip),
		m.A.check("A", factorsIn, inputs, append(slices.Clone(formats), api.CubeVector)),
		m.B.check("B", factorsIn, []tensor.DType{m.A.Elem}, formats),
		m.C.check("C", resultIn, results, append(slices.Clone(formats), api.CubeNDAlign)),
		m.Bias.check("the bias", biasIn, biases, formats[:1]),
		m.checkConfig(chip),
	)
}

// matmulMemories returns where a Matmul's matrices may lie.
func (k *Kernel) matmulMemories(chip *Chip) (factors, result, bias []Memory) {
	served, isA2 := k.HasServer(chip), chip.Family == table.AtlasA2
	withUB, withL1 := []Memory{GM, UB}, []Memory{GM, L1}
	switch {
	case served && isA2:
		return []Memory{GM, UB, L1}, withUB, withUB
	case served || chip.Coupled: // for L1, Ascend 950 needs a SRC_POSITION, which MatmulType lacks here
		return withUB, withUB, withUB
	case isA2:
		return withL1, []Memory{GM, L0C}, withL1
	}
	return withL1, []Memory{GM}, withL1
}

func (o MatmulOperand) check(name string, in []Memory, elems []tensor.DType, formats []api.CubeFormat) error {
	switch m := MemoryAt(o.Position); {
	case !slices.Contains(elems, o.Elem):
		return fmt.Errorf("%s is of %v, and must be one of %v", name, o.Elem, elems)
	case !slices.Contains(formats, o.Format):
		return fmt.Errorf("%s has the format %v, and must have one of %v", name, o.Format, formats)
	case !slices.Contains(in, m):
		return fmt.Errorf("%s is at %v, and in this kind of kernel on this chip must lie in one of %v", name, o.Position, in)
	case m == L1 && o.Position != api.TSCM && slices.Contains(in, UB):
		return fmt.Errorf("%s is at %v, but a vector core reaches L1 only at TSCM", name, o.Position)
	case m == L1 && len(formats) > 1 && o.Format != api.CubeNZ && o.Format != api.CubeVector:
		return fmt.Errorf("%s is in L1, from where the cube loads only the format NZ", name)
	case m == L0C && (o.Format != api.CubeNZ || o.Elem.Size() != 4):
		return fmt.Errorf("%s is in CO1, and so must be of float32 or int32 in the format NZ", name)
	}
	return nil
}

func (m MatmulClass) checkConfig(chip *Chip) error {
	switch config := m.Config; {
	case config.EnableRelu && chip.Family != table.Ascend950:
		return chip.Lacks("only Ascend 950 has enableRelu")
	case config.ScheduleType == api.OuterProduct && chip.Family == table.Atlas310P:
		return chip.Lacks("it has only INNER_PRODUCT")
	case config.ScheduleType == api.OuterProduct && (config.IterateOrder == api.IterateUndef || MemoryAt(m.C.Position) != GM):
		return errors.New("OUTER_PRODUCT needs an iterateOrder in the config, and C in GM")
	case m.A.Layout != api.LayoutNone && config.BatchMode != api.BatchLessThanL1 && (m.A.Layout != api.LayoutNormal || config.BatchMode == api.BatchNone):
		return fmt.Errorf("the layout %v does not go with the batchMode %v: each takes %v, and NORMAL the two larger ones too",
			m.A.Layout, config.BatchMode, api.BatchLessThanL1)
	case config.IsPartialOutput && chip.Coupled:
		return chip.Lacks("it has no isPartialOutput")
	case config.IsPartialOutput && !config.DoMultiDataLoad:
		return errors.New("isPartialOutput needs the config CfgMDL")
	case config.EnableMixDualMaster:
		return errors.New("enableMixDualMaster is not in the language: in a mixed kernel the cube core is always a server")
	case config.IsEnableChannelSplit && (m.C.Format != api.CubeNZ || m.C.Elem != tensor.Float32):
		return errors.New("isEnableChannelSplit needs a C of float32 in the format NZ")
	}
	return nil
}

package selection

import (
	"slices"

	"github.com/opkiln/opkiln/opinfo"
)

// A Stage says how far a row's dtypes are from the inferred ones. The first that has any row decides.
type Stage int

// The stages.
const (
	Forced  Stage = iota + 1 // float32 in the place of float16, under Options.ForceFloat32
	Exact                    // as inferred
	Raised                   // float16 to float32, or int8 and uint8 to int32
	Reduced                  // float32 to float16, or int64 to int32
	unfit
)

func (s Stage) String() string {
	return [...]string{"", "forced", "exact", "raised", "reduced", "unfit"}[s]
}

func raised(op, dtype string) string {
	switch {
	case dtype == "float16":
		return "float32"
	case dtype == "int8" || dtype == "uint8":
		return "int32"
	case dtype == "bool" && op == "TransData":
		return "float16"
	}
	return dtype
}

func reduced(dtype string) string {
	switch dtype {
	case "float32":
		return "float16"
	case "int64":
		return "int32"
	}
	return dtype
}

// forced returns the dtype that the first stage asks of a port.
func (o Options) forced(e *opinfo.Entry, v *vertex, at int) string {
	if dtype := v.values[at].DType; !o.ForceFloat32 || dtype != "float16" || v.Op == "Cast" || e.Imply == opinfo.CPU || e.CubeOp && at < len(v.Inputs) {
		return dtype
	}
	return "float32"
}

// pickFrom returns the member of a type set that suits a port best.
func (o Options) pickFrom(set []string, e *opinfo.Entry, v *vertex, at int) string {
	inferred := v.values[at].DType
	for _, dtype := range []string{o.forced(e, v, at), inferred, raised(v.Op, inferred), reduced(inferred)} {
		if slices.Contains(set, dtype) {
			return dtype
		}
	}
	return set[0]
}

// stageOf returns the stage that lets a tensor have a dtype.
func stageOf(op, inferred, dtype string) Stage {
	switch dtype {
	case inferred:
		return Exact
	case raised(op, inferred):
		return Raised
	case reduced(inferred):
		return Reduced
	}
	return unfit
}

// filterDTypes gives a row its stage, or a reason if it has none.
func (c *Candidate) filterDTypes(v *vertex, o Options) {
	if c.misfit >= wrongCount {
		return
	}
	stage, forced := Exact, true
	for at, operand := range c.Operands {
		if operand.Dropped {
			continue
		}
		own := stageOf(v.Op, v.values[at].DType, operand.DType)
		if forced = forced && operand.DType == o.forced(c.Entry, v, at); own > stage {
			stage, c.worst = own, at
		}
		c.misfit += [...]int{Raised: otherDType, Reduced: otherDType, unfit: wrongDType}[own]
	}
	if c.Lost != "" {
		return
	}
	switch {
	case stage == Exact:
		c.stage = Exact
	case forced:
		c.stage = Forced
	case stage == unfit:
		c.Lost = c.change(v)
	case v.Op == "Cast" || c.Entry.Imply == opinfo.CPU:
		c.Lost = c.change(v) + "; this kernel must match exactly"
	case stage == Reduced && o.KeepPrecision:
		c.Lost = c.change(v) + ", and reducing precision is off"
	default:
		c.stage = stage
	}
}

func (c *Candidate) change(v *vertex) string {
	at := c.worst
	return v.values[at].Name + " is " + v.values[at].DType + ", not " + c.Operands[at].DType
}

// reduces reports whether the row lowers the precision of a port.
func (c *Candidate) reduces(v *vertex, at int) bool {
	return stageOf(v.Op, v.values[at].DType, c.Operands[at].DType) == Reduced
}

package numfmt

import "github.com/opkiln/opkiln/internal/simd"

// route returns the fastest steps that give the results of convert. Only the last one rounds,
// but for steps that round to odd with two bits to spare, which changes no result. Here a 4-bit
// value takes a byte.
func route(to, from Format, r rule) []step {
	if from.IsInteger() && (to == F32 || to == F64 || to == BF16) {
		r.saturate = false // nothing overflows
	}
	var steps []step
	switch {
	case to == from && !r.integral && (!r.saturate || to.IsInteger()):
		return nil
	case (from == S8 || from == U8) && to == F32:
		steps = []step{toFloat32(from)}
	case from.Bits() <= 8, r.stochastic:
	case r.integral:
		if !r.saturate && from.Bits() >= 32 {
			steps = []step{whole(from, r.mode)}
		}
	case to == S4:
		if r.saturate || from.IsInteger() {
			steps = append(route(S8, from, r), route(S4, S8, r)...)
		}
	case to.IsInteger() && from.IsInteger():
		steps = betweenIntegers(to, from, r.saturate)
	case to.IsInteger() && !r.saturate:
	case from.Bits() == 16 && (to.Bits() > 8 || to.IsInteger() || to == E5M2 || to == E4M3FN):
		steps = append([]step{toFloat32(from)}, route(to, F32, r)...)
	case from.Bits() == 16:
	case to.IsInteger():
		steps = []step{truncate(to, from)}
		if r.mode != CastTrunc {
			steps = []step{whole(from, r.mode), steps[0]}
		}
	case from.IsInteger():
		steps = fromWideInteger(to, from, r)
	default:
		steps = fromWideFloat(to, from, r)
	}
	switch {
	case steps != nil:
		return steps
	case from.Bits() <= 8, from.Bits() == 16 && to.Bits() <= 16:
		return []step{table(to, from, r)}
	}
	return []step{oneByOne(to, from, r)}
}

func betweenIntegers(to, from Format, saturate bool) (steps []step) {
	holdsAll := to.Bits() > from.Bits() && (formats[to].family == signed || formats[from].family == unsigned)
	switch saturate = saturate && !holdsAll; {
	case !saturate && to == S32:
		return []step{integers[from].toInt32}
	case !saturate && from == S32:
		return []step{integers[to].fromInt32}
	case from.Bits() < 64:
		steps = append(steps, integers[from].toInt64)
	}
	if saturate {
		steps = append(steps, clamp(to, from))
	}
	if to.Bits() < 64 || steps == nil {
		steps = append(steps, integers[to].fromInt64)
	}
	return steps
}

// fromWideInteger routes 32- and 64-bit integers to floats.
func fromWideInteger(to, from Format, r rule) []step {
	switch {
	case to == F32 && r.mode == CastRint:
		return []step{toFloat32(from)}
	case to == F64 && (r.mode == CastRint || from.Bits() == 32):
		return []step{integers[from].toFloat64}
	case to == F64:
		return nil
	case from == S64:
		return append([]step{kernel(roundToOdd[int64])}, route(to, F64, r)...)
	case from == U64:
		return append([]step{kernel(roundToOdd[uint64])}, route(to, F64, r)...)
	}
	return append([]step{integers[from].toFloat64}, route(to, F64, r)...)
}

// fromWideFloat routes F32 and F64 to other floats.
func fromWideFloat(to, from Format, r rule) []step {
	likeIEEE := r.mode == CastRint && !r.saturate
	switch {
	case to == F64 && !r.saturate:
		return []step{kernel(simd.Best.WidenF32)}
	case to == F32 && likeIEEE:
		return []step{kernel(simd.Best.NarrowF64)}
	case to.Bits() >= 32:
		return nil
	case from == F64:
		return append([]step{kernel(simd.Best.Shorten)}, route(to, F32, r)...)
	case to == F16 && likeIEEE:
		return []step{kernel(simd.Best.F16.Narrow)}
	case to == BF16 && likeIEEE:
		return []step{kernel(simd.Best.BF16.Narrow)}
	case to.Bits() == 16:
		return []step{kernelWith(simd.Best.Encode16, formats[to].grid(r))}
	case to == E5M2 || to == E4M3FN:
		return []step{kernelWith(simd.Best.Encode8, formats[to].grid(r))}
	}
	return append(route(BF16, F32, rule{mode: CastOdd}), table(to, BF16, r))
}

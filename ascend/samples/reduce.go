package samples

import (
	"math"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ops/array"
)

// maxAxes is how many axes of either kind a tensor has, once neighbours of one kind are merged.
const maxAxes = 4

// axes are some of a tensor's, innermost first, with Count places in all.
type axes[N any] struct {
	Count          N
	Sizes, Strides [maxAxes]N
}

// A reduceTiling describes a tensor as runs of neighbouring elements, along kept and reduced axes.
type reduceTiling[N, F any] struct {
	Kept, Reduced axes[N]
	Run           N
	Alpha, Beta   F
}

// offsetOf returns where the place with that number lies in the tensor.
func offsetOf(a axes[ascend.Int], place ascend.Int) ascend.Int {
	offset := place.Rem(a.Sizes[0]).Mul(a.Strides[0])
	for i := 1; i < maxAxes; i++ {
		place = place.Div(a.Sizes[i-1])
		offset = offset.Add(place.Rem(a.Sizes[i]).Mul(a.Strides[i]))
	}
	return offset
}

// A reduction keeps a tile of partial results, and joins each tile of the input to it lane by lane.
type reduction[T ascend.Element] struct {
	floatStream[T]
	array.ReduceParams
	reduceTiling[ascend.Int, ascend.Float]
	partial, next floats
	kept          ascend.LocalTensor[uint8] // a bit for each lane of next that Select leaves
}

func newReduction[T ascend.Element](k *ascend.Builder, p array.ReduceParams, t reduceTiling[ascend.Int, ascend.Float]) reduction[T] {
	r := reduction[T]{floatStream: newFloatStream[T](k), ReduceParams: p, reduceTiling: t}
	if r.partial, r.next = r.tile("partial"), r.tile("next"); r.skipsNaN() || r.tellsZeros() {
		r.kept = buffer[uint8](k, r.pipe, "kept", floatTile/8)
		ascend.Duplicate(r.next, 0, floatTile) // Compare reads whole repeats
	}
	return r
}

func (r reduction[T]) isExtreme() bool   { return r.Mode == array.Max || r.Mode == array.Min }
func (r reduction[T]) isTest() bool      { return r.Mode == array.All || r.Mode == array.Any }
func (r reduction[T]) skipsNaN() bool    { return r.isExtreme() && !r.PropagateNaN }
func (r reduction[T]) tellsZeros() bool  { return r.isTest() || r.Mode == array.NormP && r.P == 0 }
func (r reduction[T]) takesPowers() bool { return r.Mode == array.NormP && r.P != 0 }

func (r reduction[T]) identity() float64 {
	return map[array.ReduceMode]float64{array.Product: 1, array.All: 1, array.Max: math.Inf(-1), array.Min: math.Inf(1)}[r.Mode]
}

// join takes count elements into the partial results.
func (r reduction[T]) join(from ascend.GlobalTensor[T], count ascend.Int) {
	if r.load(r.next, from, count); r.skipsNaN() {
		ascend.Compare(r.kept, r.next, r.next, ascend.CmpEQ, count.AlignUp(64))
		ascend.Select(r.next, r.kept, r.next, r.identity(), ascend.VselTensorScalarMode, count)
	}
	if r.Mode == array.Norm1 || r.Mode == array.NormP || r.isTest() {
		ascend.Abs(r.next, r.next, count)
	}
	if r.tellsZeros() {
		ascend.CompareScalar(r.kept, r.next, 0, ascend.CmpEQ, count.AlignUp(64))
		ascend.Select(r.next, r.kept, r.next, 1, ascend.VselTensorScalarMode, count)
	} else if r.takesPowers() {
		raise(r.next, r.P, count)
	}
	switch r.Mode {
	case array.Max, array.Any:
		ascend.Max(r.partial, r.partial, r.next, count)
	case array.Min, array.All:
		ascend.Min(r.partial, r.partial, r.next, count)
	case array.Product:
		ascend.Mul(r.partial, r.partial, r.next, count)
	case array.Norm2, array.SumSquares:
		ascend.MulAddDst(r.partial, r.next, r.next, count)
	default:
		ascend.Add(r.partial, r.partial, r.next, count)
	}
}

// raise takes numbers that are not negative to a power.
func raise(x floats, power float64, count ascend.Int) {
	ascend.Ln(x, x, count)
	ascend.Muls(x, x, power, count)
	ascend.Exp(x, x, count)
}

// fold reduces count partial results to the first.
func (r reduction[T]) fold(count ascend.Int) {
	switch r.Mode {
	case array.Max, array.Any:
		ascend.ReduceMax(r.partial, r.partial, r.work, count)
	case array.Min, array.All:
		ascend.ReduceMin(r.partial, r.partial, r.work, count)
	case array.Product: // the vector unit has no such reduction
		product := ascend.NewVar[float32](r.k, "product", 1)
		for i := range r.k.Range(count) {
			product.Set(product.Mul(r.partial.GetValue(i)))
		}
		r.partial.SetValue(0, product)
	default:
		ascend.ReduceSum(r.partial, r.partial, r.work, count)
	}
}

func (r reduction[T]) finish(to ascend.GlobalTensor[T], count ascend.Int) {
	if r.Mode == array.Norm2 {
		ascend.Sqrt(r.partial, r.partial, count)
	} else if r.takesPowers() {
		raise(r.partial, 1/r.P, count)
	}
	if !r.isExtreme() && !r.isTest() {
		ascend.Muls(r.partial, r.partial, r.reduceTiling.Alpha, count)
		ascend.Adds(r.partial, r.partial, r.reduceTiling.Beta, count)
	}
	r.store(to, r.partial, count)
}

// alongRuns is the kernel for a reduced innermost axis. The cores take results in turn.
func (r reduction[T]) alongRuns(x, y ascend.GlobalTensor[T]) {
	k, lanes := r.k, r.Run.Min(floatTile).Max(1).Named("lanes")
	for result := range k.For(k.GetBlockIdx(), r.Kept.Count, k.GetBlockNum()) {
		in := x.From(offsetOf(r.Kept, result.Named("result")))
		ascend.Duplicate(r.partial, r.identity(), lanes)
		for place := range k.Range(r.Reduced.Count) {
			run := in.From(offsetOf(r.Reduced, place.Named("place"))).Named("run")
			for start, count := range r.along(r.Run) {
				r.join(run.From(start), count)
			}
		}
		r.fold(lanes)
		r.finish(y.From(result), ascend.Const[int32](k, 1))
	}
}

// acrossRuns is the kernel for a kept innermost axis. The cores take tiles of results in turn.
func (r reduction[T]) acrossRuns(x, y ascend.GlobalTensor[T]) {
	k, perRun := r.k, r.Run.CeilDiv(floatTile).Named("tilesPerRun")
	for tile := range k.For(k.GetBlockIdx(), r.Kept.Count.Mul(perRun), k.GetBlockNum()) {
		run, start := tile.Named("tile").Div(perRun).Named("run"), tile.Rem(perRun).Mul(floatTile).Named("start")
		in, count := x.From(offsetOf(r.Kept, run).Add(start)), r.Run.Sub(start).Min(floatTile).Named("count")
		ascend.Duplicate(r.partial, r.identity(), count)
		for place := range k.Range(r.Reduced.Count) {
			r.join(in.From(offsetOf(r.Reduced, place.Named("place"))), count)
		}
		r.finish(y.From(run.Mul(r.Run).Add(start)), count)
	}
}

func reduce[T ascend.Element](p array.ReduceParams, reducesRuns bool) any {
	return func(k *ascend.Builder, x, y ascend.GlobalTensor[T], t reduceTiling[ascend.Int, ascend.Float]) {
		if r := newReduction[T](k, p, t); reducesRuns {
			r.alongRuns(x, y)
		} else {
			r.acrossRuns(x, y)
		}
	}
}

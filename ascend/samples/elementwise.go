package samples

import "github.com/opkiln/opkiln/ascend"

// tileBytes leaves room in UB for two buffers of each of three tensors.
const tileBytes = 24 << 10

// unary makes the kernel of a call such as Abs. The cores take tiles in turn, and two buffers
// in each queue let one tile come in while another is computed and a third goes out.
func unary[T ascend.Element](call func(dst, src ascend.LocalTensor[T], how ...ascend.Value)) any {
	return func(k *ascend.Builder, x, y ascend.GlobalTensor[T], n ascend.Int) {
		pipe := ascend.NewTPipe(k)
		inX := doubleBuffered[T](k, pipe, "inX", ascend.VecIn, tileBytes)
		outY := doubleBuffered[T](k, pipe, "outY", ascend.VecOut, tileBytes)

		for start, count := range tiles(k, n, tileBytes/ascend.SizeOf[T]()) {
			copyIn(inX, x.From(start), count)
			xLocal, yLocal := inX.DeQue(), outY.AllocTensor()
			call(yLocal, xLocal, count)
			outY.EnQue(yLocal)
			inX.FreeTensor(xLocal)
			copyOut(y.From(start), outY, count)
		}
	}
}

// binary makes the kernel of a call such as Div.
func binary[T ascend.Element](call func(dst, src0, src1 ascend.LocalTensor[T], how ...ascend.Value)) any {
	return func(k *ascend.Builder, x, y, z ascend.GlobalTensor[T], n ascend.Int) {
		pipe := ascend.NewTPipe(k)
		inX := doubleBuffered[T](k, pipe, "inX", ascend.VecIn, tileBytes)
		inY := doubleBuffered[T](k, pipe, "inY", ascend.VecIn, tileBytes)
		outZ := doubleBuffered[T](k, pipe, "outZ", ascend.VecOut, tileBytes)

		for start, count := range tiles(k, n, tileBytes/ascend.SizeOf[T]()) {
			copyIn(inX, x.From(start), count)
			copyIn(inY, y.From(start), count)
			xLocal, yLocal, zLocal := inX.DeQue(), inY.DeQue(), outZ.AllocTensor()
			call(zLocal, xLocal, yLocal, count)
			outZ.EnQue(zLocal)
			inX.FreeTensor(xLocal)
			inY.FreeTensor(yLocal)
			copyOut(z.From(start), outZ, count)
		}
	}
}

// addN sums the rows of x. Narrow types are widened, so that the sum is rounded to them once.
func addN[T ascend.Element](k *ascend.Builder, x, y ascend.GlobalTensor[T], n, terms ascend.Int) {
	const tile = tileBytes / 4
	pipe := ascend.NewTPipe(k)
	inX := doubleBuffered[T](k, pipe, "inX", ascend.VecIn, tile*ascend.SizeOf[T]())
	outY := doubleBuffered[T](k, pipe, "outY", ascend.VecOut, tile*ascend.SizeOf[T]())
	work := ascend.NewTBuf(k, "work", ascend.VecCalc)
	pipe.InitBuffer(work, 2*tileBytes)
	sum := ascend.Get[float32](work).Named("sum")
	wide := sum.From(tile).Named("wide")

	for start, count := range tiles(k, n, tile) {
		ascend.Duplicate(sum, 0, count)
		for term := range k.Range(terms) {
			copyIn(inX, x.From(term.Named("term").Mul(n).Add(start)), count)
			xLocal := inX.DeQue()
			convert(wide, xLocal, ascend.CastNone, count)
			inX.FreeTensor(xLocal)
			ascend.Add(sum, sum, wide, count)
		}
		yLocal := outY.AllocTensor()
		convert(yLocal, sum, ascend.CastRint, count)
		outY.EnQue(yLocal)
		copyOut(y.From(start), outY, count)
	}
}

package samples

import "github.com/opkiln/opkiln/ascend"

// A productShape is a batch of products of M×K by K×N. A step is the elements from one matrix of an operand to the next.
type productShape[N any] struct{ Batch, M, N, K, StepA, StepB N }

// productOptions are settled when the kernel is traced.
type productOptions struct{ transA, transB, relu bool }

// matmul returns the kernel for c = a·b + bias, where c is of T or float32.
func matmul[T, R ascend.Element](o productOptions) any {
	return func(k *ascend.Builder, a, b ascend.GlobalTensor[T], bias ascend.GlobalTensor[float32], c ascend.GlobalTensor[R], s productShape[ascend.Int]) {
		path := newCubePath[T, float32](k, baseM*baseKSize)
		path.product(a, b, bias, s, o, func(sum ascend.LocalTensor[float32], start, _ ascend.Int, params ascend.FixpipeParamsV220) {
			params.QuantPre = fromFloat[R]()
			ascend.Fixpipe(c.From(start), sum, params, ascend.CfgRowMajor)
		})
	}
}

// product shares the tiles of the result among the cores. store gets each, with its first element and column.
func (p cubePath[T, S]) product(a, b ascend.GlobalTensor[T], bias ascend.GlobalTensor[S], s productShape[ascend.Int], o productOptions,
	store func(sum ascend.LocalTensor[S], start, col ascend.Int, params ascend.FixpipeParamsV220),
) {
	k, baseK := p.k, baseKSize/ascend.SizeOf[T]()
	down, across := s.M.CeilDiv(baseM).Named("down"), s.N.CeilDiv(baseN).Named("across")
	for tile := range k.For(k.GetBlockIdx(), s.Batch.Mul(down).Mul(across), k.GetBlockNum()) {
		item := tile.Named("tile").Div(down.Mul(across)).Named("item")
		row, col := tile.Div(across).Rem(down).Mul(baseM).Named("row"), tile.Rem(across).Mul(baseN).Named("col")
		rows, cols := s.M.Sub(row).Min(baseM).Named("rows"), s.N.Sub(col).Min(baseN).Named("cols")

		sum, biasRow := p.co1.AllocTensor().Named("sum"), p.loadBias(bias.From(col), cols)
		for done := range k.For(0, s.K, baseK) {
			depth := s.K.Sub(done.Named("done")).Min(baseK).Named("depth")
			left := p.operand(p.a1, p.a2, a.From(item.Mul(s.StepA)), o.transA, axis{row, rows, s.M}, axis{done, depth, s.K})
			right := p.operand(p.b1, p.b2, b.From(item.Mul(s.StepB)), !o.transB, axis{col, cols, s.N}, axis{done, depth, s.K})
			p.multiply(sum, biasRow, left, right, done.Eq(0), rows, cols, ascend.MmadParams{K: depth, KDirectionAlign: o.transA})
		}
		p.finish(sum, biasRow, func(sum ascend.LocalTensor[S]) {
			store(sum, item.Mul(s.M).Add(row).Mul(s.N).Add(col), col,
				ascend.FixpipeParamsV220{NSize: cols, MSize: rows, SrcStride: rows.AlignUp(fractal), DstStride: s.N, ReluEn: o.relu})
		})
	}
}

// An axis is a tile's range along one side of a matrix.
type axis struct{ start, count, whole ascend.Int }

// operand brings a tile to L0, where the cube wants the depth to run along each row of a fractal.
// If the matrix has it down its columns, the load transposes.
func (p cubePath[T, S]) operand(l1, l0 ascend.TQue[T], matrix ascend.GlobalTensor[T], depthRunsDown bool, side, depth axis) ascend.LocalTensor[T] {
	rows, cols := side, depth
	if depthRunsDown {
		rows, cols = depth, side
	}
	staged := l1.AllocTensor()
	toFractals(p.k, staged, matrix.From(rows.start.Mul(cols.whole).Add(cols.start)), rows.count, cols.count, cols.whole)
	l1.EnQue(staged)

	return forward(l1, l0, func(dst, src ascend.LocalTensor[T]) {
		height, width := rows.count.AlignUp(fractal), cols.count.AlignUp(c0[T]())
		if l0 == p.b2 && !depthRunsDown { // L1 already has the order of L0B
			ascend.LoadData(dst, src, ascend.LoadData2DParams{RepeatTimes: height.Div(fractal).Mul(width.Div(c0[T]())), SrcStride: 1})
			return
		}
		// To a 3D load, the tile is an image of one row, under a filter of one tap.
		ascend.LoadData(dst, src, ascend.LoadData3DParamsV2{
			L1H: 1, L1W: height, ChannelSize: width, MExtension: height, KExtension: width, EnTranspose: depthRunsDown,
		})
	})
}

package simd

// GatherKernels holds the weighted gather of rows.
type GatherKernels[T Float] struct {
	// Gather treats dst and src as rows of width values. Row i of dst becomes the
	// sum of weights[k]·src[rows[k]] over the next counts[i] taps k, added to its
	// old values unless add is 0.
	Gather func(dst, src []T, width int, counts, rows []int32, weights []T, add int)

	// KeepGreater sets best[i], xs[i] and ys[i] to values[i], x and y wherever
	// values[i] > best[i].
	KeepGreater func(best, xs, ys, values []T, x, y T)
}

func plainGather[T Float]() GatherKernels[T] {
	return GatherKernels[T]{Gather: gatherGo[T], KeepGreater: keepGreaterGo[T]}
}

func gatherGo[T Float](dst, src []T, width int, counts, rows []int32, weights []T, add int) {
	for i, count := range counts {
		sum := dst[i*width:][:width]
		if add == 0 {
			clear(sum)
		}
		for k, row := range rows[:count] {
			for j, v := range src[int(row)*width:][:width] {
				sum[j] += weights[k] * v
			}
		}
		rows, weights = rows[count:], weights[count:]
	}
}

func keepGreaterGo[T Float](best, xs, ys, values []T, x, y T) {
	for i, v := range values[:len(best)] {
		if v > best[i] {
			best[i], xs[i], ys[i] = v, x, y
		}
	}
}

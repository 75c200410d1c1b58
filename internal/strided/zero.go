package strided

// Zero clears the elements of one tile, of a shape that is not empty.
func Zero(shape []int, v View) {
	views := [1]View{v}
	s := Join(shape, views[:])
	outer, run := s.Rank, v.Width
	if views[0].Strides[outer-1] == 1 {
		outer--
		run *= s.Shape[outer]
	}
	var index Dims
	for more := true; more; more = Next(index[:outer], s.Shape[:outer]) {
		clear(views[0].From(index[:outer])[:run])
	}
}

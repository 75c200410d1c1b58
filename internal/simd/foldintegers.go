package simd

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/opkiln/opkiln/internal/memory"
)

// The folders of integers. Sums and products wrap.
var (
	Int8Folders  = byteFolders[int8]()
	Uint8Folders = byteFolders[uint8]()
	Int32Folders = integerFolders[int32]()
	Int64Folders = integerFolders[int64]()
)

type integer interface{ int8 | uint8 | int32 | int64 }

// integerFolders keeps the totals of the usual folds in registers, as their order does not matter.
func integerFolders[S integer]() [foldCount]Folder[S, int64] {
	folders := plainFolders[S, int64](math.MinInt64, math.MaxInt64)
	folders[FoldSum].rows, folders[FoldSum].Columns = eachRow(sumRow[S]), sumColumns[S]
	folders[FoldGreatest].rows, folders[FoldLeast].rows = eachRow(greatestOfRow[S]), eachRow(leastOfRow[S])
	folders[FoldGreatestOrNaN], folders[FoldLeastOrNaN] = folders[FoldGreatest], folders[FoldLeast]
	return folders
}

func byteFolders[S int8 | uint8]() [foldCount]Folder[S, int64] {
	folders := integerFolders[S]()
	folders[FoldNonZeros].rows = eachRow(func(row []S) int64 { return int64(len(row) - bytes.Count(memory.Cast[byte](row), []byte{0})) })
	folders[FoldNonZeros].Columns = func(totals []int64, src []S, stride, rows int) {
		countColumns(totals, memory.Cast[byte](src), stride, rows)
	}
	return folders
}

func eachRow[S integer](fold func(row []S) int64) func([]int64, []S, int, *[8]float64) {
	return func(dst []int64, src []S, n int, _ *[8]float64) {
		for i := range dst {
			dst[i] = fold(src[i*n:][:n])
		}
	}
}

func sumRow[S integer](row []S) (total int64) {
	for ; len(row) >= 4; row = row[4:] {
		total += int64(row[0]) + int64(row[1]) + int64(row[2]) + int64(row[3])
	}
	for _, v := range row {
		total += int64(v)
	}
	return total
}

func greatestOfRow[S integer](row []S) int64 {
	greatest := int64(math.MinInt64)
	for _, v := range row {
		greatest = max(greatest, int64(v))
	}
	return greatest
}

func leastOfRow[S integer](row []S) int64 {
	least := int64(math.MaxInt64)
	for _, v := range row {
		least = min(least, int64(v))
	}
	return least
}

func sumColumns[S integer](totals []int64, src []S, stride, rows int) {
	row := func(r int) []S { return src[r*stride:][:len(totals)] }
	for ; rows >= 4; rows -= 4 {
		a, b, c, d := row(rows-4), row(rows-3), row(rows-2), row(rows-1)
		for i := range totals {
			totals[i] += int64(a[i]) + int64(b[i]) + int64(c[i]) + int64(d[i])
		}
	}
	for r := range rows {
		foldEach(FoldSum, totals, row(r))
	}
}

// countColumns is FoldNonZeros on eight columns at a time, each counted in a byte of one word.
func countColumns(totals []int64, src []byte, stride, rows int) {
	const ones, lows = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	whole := len(totals) &^ 7
	for first := 0; first < rows; first += math.MaxUint8 {
		for i := 0; i < whole; i += 8 {
			counts := uint64(0)
			for r := first; r < min(rows, first+math.MaxUint8); r++ {
				word := binary.LittleEndian.Uint64(src[r*stride+i:])
				counts += (word&lows + lows | word) >> 7 & ones
			}
			for k := range totals[i : i+8] {
				totals[i+k], counts = totals[i+k]+int64(uint8(counts)), counts>>8
			}
		}
	}
	for r := 0; r < rows && whole < len(totals); r++ {
		foldEach(FoldNonZeros, totals[whole:], src[r*stride+whole:])
	}
}

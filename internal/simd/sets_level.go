//go:build (amd64 || arm64) && !purego

package simd

func (t *Table) setLevel(name string, vectorBytes, tileVectors int) {
	t.Level = name
	t.F32.Lanes, t.F32.Panel = vectorBytes/4, tileVectors*vectorBytes/4
	t.F64.Lanes, t.F64.Panel = vectorBytes/8, tileVectors*vectorBytes/8
}

package ascend

import (
	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// A MatmulType says where and how one of a Matmul's matrices lies. The zero value is row-major in GM.
type MatmulType struct {
	Position TPosition
	Format   CubeFormat
	IsTrans  bool // SetTensorA or SetTensorB may ask for the transpose
	Layout   LayoutMode
}

// MatmulTypes describes all four matrices.
type MatmulTypes struct{ A, B, C, Bias MatmulType }

// A Matmul computes C = A·B + bias for one core's share of a product, where A and B are of T.
// In a mixed kernel vector cores call it, and their cube core does the work.
type Matmul[T, C, Bias Element] struct{ handle }

// The ways in which a Matmul combines its result with what GM holds.
const (
	MatmulOverwrite = iota
	MatmulAdd
	MatmulMax
	MatmulMin
)

// NewMatmul declares a Matmul. config is a MatmulConfig such as CfgNorm, or a MatmulApiStaticTiling.
func NewMatmul[T, C, Bias Element](k *Builder, name string, types MatmulTypes, config api.Params) Matmul[T, C, Bias] {
	spell := func(t MatmulType, elem tensor.DType) []Value {
		return []Value{t.Position, t.Format, elem, t.IsTrans, t.Layout}
	}
	args := append(spell(types.A, dtypeOf[T]()), spell(types.B, dtypeOf[T]())...)
	args = append(append(args, spell(types.C, dtypeOf[C]())...), spell(types.Bias, dtypeOf[Bias]())[:3]...)
	mm := Matmul[T, C, Bias]{k.overload("Matmul", args, config)}
	mm.name(name)
	return mm
}

// RegistMatmulObj readies up to four objects, each followed by its TCubeTiling; a single one whose
// MatmulApiStaticTiling is complete needs none. In a mixed kernel the cube core serves them from
// here on, and runs nothing more of the kernel; the workspace then has [MatmulWorkspace] bytes.
func RegistMatmulObj(pipe TPipe, workspace Pointer[uint8], objects ...Value) {
	pipe.k.overload("REGIST_MATMUL_OBJ", []Value{pipe, workspace}, objects...)
}

// MatmulWorkspace is the bytes of GM through which the cores of a mixed kernel talk.
const MatmulWorkspace = ir.MatmulWorkspace

// SetTensorA says where this core's part of A starts.
func (m Matmul[T, C, Bias]) SetTensorA(a Tensor[T], transposed Value) {
	m.k.call(ir.SetTensorA, m, a, transposed)
}

// SetTensorB says where this core's part of B starts.
func (m Matmul[T, C, Bias]) SetTensorB(b Tensor[T], transposed Value) {
	m.k.call(ir.SetTensorB, m, b, transposed)
}

// SetBias says where this core's part of the bias starts. The tiling must have IsBias.
func (m Matmul[T, C, Bias]) SetBias(bias Tensor[Bias]) { m.k.call(ir.SetBias, m, bias) }

// DisableBias undoes SetBias.
func (m Matmul[T, C, Bias]) DisableBias() { m.k.call(ir.DisableBias, m) }

// SetTail gives the size of a share that is smaller than the tiling's. -1 keeps a length.
func (m Matmul[T, C, Bias]) SetTail(rows, cols, depth Value) {
	m.k.call(ir.SetTail, m, rows, cols, depth)
}

// SetSingleShape gives the size of this core's share.
func (m Matmul[T, C, Bias]) SetSingleShape(rows, cols, depth Value) {
	m.k.call(ir.SetSingleShape, m, rows, cols, depth)
}

// SetOrgShape gives the sizes of the whole matrices, from which the distances between rows
// follow. orgKc is the width of C, or 0 if that is orgN.
func (m Matmul[T, C, Bias]) SetOrgShape(orgM, orgN, orgKa, orgKb, orgKc Value) {
	m.k.call(ir.SetOrgShape, m, orgM, orgN, orgKa, orgKb, orgKc)
}

// SetQuantScalar gives the word that scales all of C, as for Fixpipe.
func (m Matmul[T, C, Bias]) SetQuantScalar(word Value) { m.k.call(ir.SetQuantScalar, m, word) }

// SetQuantVector gives a word for each column of this core's part of C.
func (m Matmul[T, C, Bias]) SetQuantVector(words GlobalTensor[uint64]) {
	m.k.call(ir.SetQuantVector, m, words)
}

// SetHF32 says whether float32 operands are rounded to HF32: ties to even if transMode is 0, and toward zero if it is 1.
func (m Matmul[T, C, Bias]) SetHF32(enable, transMode Value) {
	m.k.call(ir.SetMatmulHF32, m, enable, transMode)
}

// Iterate computes the next tile of BaseM by BaseN, and reports whether there was one:
//
//	for range k.While(mm.Iterate) { mm.GetTensorC(…) }
func (m Matmul[T, C, Bias]) Iterate() Bool { return m.IteratePartialSum(false) }

// IteratePartialSum is Iterate, and if add is true adds the tile to the last one. The share must then be a single tile.
func (m Matmul[T, C, Bias]) IteratePartialSum(add Value) Bool {
	return Bool{m.k.call(ir.Iterate, m, add, true)}
}

// IterateInto is IteratePartialSum for a C in CO1, on Atlas A2 in a cube kernel. It leaves the tile in c, in the
// format NZ with its rows rounded up to 16, for the kernel's own Fixpipe.
func (m Matmul[T, C, Bias]) IterateInto(add Value, c LocalTensor[C]) Bool {
	return Bool{m.k.call(ir.IterateInto, m, add, c)}
}

// GetTensorC stores that tile: at its place in this core's part of C, or if sequential densely at the start of c.
// atomic is MatmulOverwrite or one of its kin.
func (m Matmul[T, C, Bias]) GetTensorC(c Tensor[C], atomic, sequential Value) {
	m.k.call(ir.GetTensorC, m, c, atomic, sequential, true)
}

// GetOffsetC says where that tile lies. The vendor reserves this call, and its library does not compile it yet.
func (m Matmul[T, C, Bias]) GetOffsetC() MatrixOffset {
	return unpack[MatrixOffset](m.k.call(ir.GetOffsetC, m))
}

// IterateAll computes and stores all of this core's part of C.
func (m Matmul[T, C, Bias]) IterateAll(c Tensor[C], atomic Value) {
	m.k.call(ir.IterateAll, m, c, atomic, true)
}

// IterateAllAsync is IterateAll that lets a vector core go on, until WaitIterateAll.
func (m Matmul[T, C, Bias]) IterateAllAsync(c GlobalTensor[C], atomic Value) {
	m.k.call(ir.IterateAllLater, m, c, atomic, false, true, false)
}

// WaitIterateAll waits for IterateAllAsync.
func (m Matmul[T, C, Bias]) WaitIterateAll() { m.k.call(ir.WaitIterateAll, m) }

// IterateBatch multiplies batchA matrices by batchB, where one number divides the other. The matrices
// lie as their MatmulType's Layout and the tiling's LayoutInfo say.
func (m Matmul[T, C, Bias]) IterateBatch(c Tensor[C], batchA, batchB Value) {
	m.IterateBatchPartialSum(c, batchA, batchB, false)
}

// IterateBatchPartialSum is IterateBatch, and if add is true adds each product to the one before, which must be a single tile.
func (m Matmul[T, C, Bias]) IterateBatchPartialSum(c Tensor[C], batchA, batchB, add Value) {
	if m.k.at().Kind().Vectors > 0 {
		m.k.call(ir.IterateBatch, m, c, batchA, batchB, typeOf(c).Kind == ir.LocalKind, 0, 0, 0, add, MatmulOverwrite, true, false)
		return
	}
	m.k.call(ir.SetBatchNum, m, batchA, batchB)
	m.k.call(ir.IterateBatchOnCube, m, c, add, MatmulOverwrite, false, 0, 0, 0)
}

// SetWorkspace says where IterateNBatch puts its results.
func (m Matmul[T, C, Bias]) SetWorkspace(c GlobalTensor[C]) { m.k.call(ir.SetMatmulWorkspace, m, c) }

// IterateNBatch is IterateBatch for so many batches that follow each other. The config must have IsNBatch.
func (m Matmul[T, C, Bias]) IterateNBatch(batches, batchA, batchB Value) {
	m.k.call(ir.IterateNBatch, m, batches, batchA, batchB, false, 0, 0, 0, true, false)
}

// End finishes a product, and lets another object use the cube.
func (m Matmul[T, C, Bias]) End() { m.k.call(ir.EndMatmul, m) }

// A KfcServer is what RegistMatmulObj runs on the cube core of a mixed kernel, for a kernel that spells it out.
type KfcServer struct{ handle }

// NewKfcServer declares a server.
func NewKfcServer(k *Builder) KfcServer {
	s := KfcServer{k.call(ir.NewKfcServer)}
	s.name("server")
	return s
}

// Init gives the server the workspace of its clients.
func (s KfcServer) Init(workspace Pointer[uint8]) { s.k.call(ir.KfcInit, s, workspace) }

// InitObj readies a Matmul.
func (s KfcServer) InitObj(pipe TPipe, mm Value, tiling TCubeTiling) {
	s.k.call(ir.KfcInitObj, s, pipe, mm, tiling)
}

// IsRun reports whether a vector core may still call.
func (s KfcServer) IsRun() Bool { return Bool{s.k.call(ir.KfcIsRun, s)} }

// Run serves the calls that wait.
func (s KfcServer) Run(mm Value) { s.k.call(ir.KfcRun, s, mm) }

// Quit ends the service.
func (s KfcServer) Quit() { s.k.call(ir.KfcQuit, s) }

package ir

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/tensor"
)

var (
	tpipe = object("pipe", "TPipe")
	que   = object("que", "TQueBind") // or a TQue
	tbuf  = object("buf", "TBuf")
	depth = scalar("depth", tensor.Int32).template()
)

func position(name string) Operand { return enum(name, "TPosition").template() }

// TPipe.
var (
	NewPipe        *Call
	InitQueue      *Call
	InitBuffer     *Call
	AllocEventID   *Call
	FetchEventID   *Call
	ReleaseEventID *Call
	ResetPipe      *Call
	DestroyPipe    *Call
)

func definePipe() {
	NewPipe = define(Call{
		Name: "TPipe", Cpp: "AscendC::TPipe $result", MLIR: "pipe attr-dict", Result: tpipe.result(),
		Check: func(_ *Op, k *Kernel, _ *Chip) error {
			for other := range k.Body.All() {
				if other.Call != nil && other.Call.Name == "LocalMemAllocator" {
					return fmt.Errorf("it would hand out the same memory as the LocalMemAllocator at %v", other.Pos)
				}
			}
			return nil
		},
	})
	InitQueue = define(Call{
		Name: "InitBuffer", Cpp: "$pipe.InitBuffer($que, $num, $len)",
		MLIR:     "pipe.init_queue $pipe, $que, $num, $len : type($que), type($num), type($len)",
		Operands: []Operand{tpipe, que, scalar("num", tensor.Uint8), scalar("len", tensor.Uint32)},
	})
	InitBuffer = define(Call{
		Name: "InitBuffer", Cpp: "$pipe.InitBuffer($buf, $len)",
		MLIR:     "pipe.init_buffer $pipe, $buf, $len : type($buf), type($len)",
		Operands: []Operand{tpipe, tbuf, scalar("len", tensor.Uint32)},
	})
	AllocEventID = eventIDCall("AllocEventID", "pipe.alloc_event_id")
	FetchEventID = eventIDCall("FetchEventID", "pipe.fetch_event_id")
	ReleaseEventID = define(Call{
		Name: "ReleaseEventID", Cpp: "$pipe.ReleaseEventID<$event>($id)", MLIR: "pipe.release_event_id",
		Operands: []Operand{tpipe, eventOperand, scalar("id", tensor.Int8)},
	})
	ResetPipe = define(Call{Name: "Reset", Cpp: "$pipe.Reset()", MLIR: "pipe.reset", Operands: []Operand{tpipe}})
	DestroyPipe = define(Call{Name: "Destroy", Cpp: "$pipe.Destroy()", MLIR: "pipe.destroy", Operands: []Operand{tpipe}})
}

func eventIDCall(name, mlir string) *Call {
	return define(Call{
		Name: name, Cpp: "$pipe." + name + "<$event>()", MLIR: mlir + " $pipe, $event : type($result)",
		Operands: []Operand{tpipe, eventOperand}, Result: scalar("", tensor.Int32).result(),
	})
}

// TQue and TQueBind.
var (
	NewQue              *Call
	NewQueBind          *Call
	AllocTensor         *Call
	DeQue               *Call
	EnQue               *Call
	FreeTensor          *Call
	AllocTensorInPlace  *Call
	DeQueInPlace        *Call
	EnQueBetween        *Call
	DeQueBetween        *Call
	FreeAllEvent        *Call
	VacantInQue         *Call
	HasTensorInQue      *Call
	HasIdleBuffer       *Call
	GetTensorCountInQue *Call
)

func defineQueues() {
	NewQue = define(Call{
		Name: "TQue", Cpp: "AscendC::TQue<$pos, $depth> $result", MLIR: "queue : type($result)",
		Operands: []Operand{position("pos"), depth}, Result: object("", "TQue").result(),
		Place: placedAt(0), Check: checkQueue,
	})
	NewQueBind = define(Call{
		Name: "TQueBind", Cpp: "AscendC::TQueBind<$src, $dst, $depth> $result", MLIR: "que_bind : type($result)",
		Operands: []Operand{position("src"), position("dst"), depth}, Result: que.result(),
		Place: func(args []*Value) api.TPosition { return BindingOf(args[:2]).Home() }, Check: checkQueue,
	})

	AllocTensor = queueGives("AllocTensor", "AllocTensor<$T>", "alloc_tensor", local(""))
	DeQue = queueGives("DeQue", "DeQue<$T>", "deque_tensor", local(""))
	EnQue = queueTakes("EnQue", "EnQue", "enque_tensor")
	FreeTensor = queueTakes("FreeTensor", "FreeTensor", "free_tensor")

	// A queue of depth 0 sets a tensor that exists.
	AllocTensorInPlace = inPlace(queueTakes("AllocTensor", "AllocTensor<$T>", "alloc_tensor_in_place"))
	DeQueInPlace = inPlace(queueTakes("DeQue", "DeQue<$T>", "deque_tensor_in_place"))

	// These two take their event from src and dst, not from the queue.
	EnQueBetween = define(Call{
		Name: "EnQue", Cpp: "$que.EnQue<$src, $dst>($tensor)",
		MLIR:     "que_bind.enque_tensor_pos $que, $tensor, $src, $dst : type($que), type($tensor)",
		Operands: []Operand{que, position("src"), position("dst"), local("tensor")}, Check: checkBetween,
	})
	DeQueBetween = define(Call{
		Name: "DeQue", Cpp: "$que.DeQue<$src, $dst, $T>()",
		MLIR:     "que_bind.deque_tensor_pos $que, $src, $dst : type($que), type($result)",
		Operands: []Operand{que, position("src"), position("dst")}, Result: local("").result(), Check: checkBetween,
	})

	FreeAllEvent = define(Call{Name: "FreeAllEvent", Cpp: "$que.FreeAllEvent()", Operands: []Operand{que}, Check: needsDepth})
	VacantInQue = queueGives("VacantInQue", "VacantInQue", "vacant_in_que", scalar("", tensor.Bool))
	HasTensorInQue = queueGives("HasTensorInQue", "HasTensorInQue", "has_tensor_in_que", scalar("", tensor.Bool))
	HasIdleBuffer = queueGives("HasIdleBuffer", "HasIdleBuffer", "has_idle_buffer", scalar("", tensor.Bool))
	GetTensorCountInQue = queueGives("GetTensorCountInQue", "GetTensorCountInQue", "get_tensor_count_in_que", scalar("", tensor.Int32))
}

func queueGives(name, cpp, mlir string, result Operand) *Call {
	return define(Call{
		Name: name, Cpp: "$que." + cpp + "()", MLIR: "que_bind." + mlir, Operands: []Operand{que}, Result: result.result(), Check: needsDepth,
	})
}

func queueTakes(name, cpp, mlir string) *Call {
	return define(Call{
		Name: name, Cpp: "$que." + cpp + "($tensor)", MLIR: "que_bind." + mlir, Operands: []Operand{que, local("tensor")},
	})
}

func inPlace(c *Call) *Call {
	c.Check = func(op *Op, k *Kernel, chip *Chip) error {
		if needsDepth(op, k, chip) == nil {
			return errors.New("only a queue of depth 0 has this form")
		}
		return nil
	}
	return c
}

// Queue returns the template arguments of a TQue or TQueBind.
func (t *Type) Queue() (binding Binding, depth int) {
	last := len(t.Params) - 1
	return BindingOf(t.Params[:last]), int(t.Params[last].Bits)
}

func checkQueue(op *Op, _ *Kernel, chip *Chip) error {
	binding, depth := op.Result.Type.Queue()
	if depth < 0 {
		return errors.New("the depth cannot be negative")
	}
	if op.Result.Type.Name == "TQue" && (binding.To == api.VecCalc || binding.To == api.TSCM) {
		return fmt.Errorf("the headers give %v no source: use a TQueBind or a TBuf", binding.To)
	}
	return checkBinding(binding, chip)
}

func needsDepth(op *Op, _ *Kernel, _ *Chip) error {
	if _, depth := op.Args[0].Type.Queue(); depth == 0 {
		return errors.New("a queue of depth 0 lacks this form")
	}
	return nil
}

func checkBetween(op *Op, k *Kernel, chip *Chip) error {
	for _, pos := range op.Args[1:3] {
		if !slices.Contains([]api.TPosition{api.GM, api.VecIn, api.VecOut, api.VecCalc}, api.TPosition(pos.Bits)) {
			return fmt.Errorf("takes GM, VECIN, VECOUT and VECCALC, not %v", pos)
		}
	}
	return cmp.Or(needsDepth(op, k, chip), checkBinding(BindingOf(op.Args[1:3]), chip))
}

func checkBinding(b Binding, chip *Chip) error {
	if _, ok := b.Event(chip); !ok {
		return fmt.Errorf("no queue leads from %v to %v", b.From, b.To)
	}
	return nil
}

// TBuf and LocalMemAllocator.
var (
	NewBuf           *Call
	BufGet           *Call
	BufGetFirst      *Call
	BufGetWithOffset *Call
	NewAllocator     *Call
	Alloc            *Call
	GetCurAddr       *Call
)

var allocator = object("allocator", "LocalMemAllocator")

func defineBuffers() {
	NewBuf = define(Call{
		Name: "TBuf", Cpp: "AscendC::TBuf<$pos> $result", MLIR: "tbuf : type($result)",
		Operands: []Operand{position("pos")}, Result: tbuf.result(), Place: placedAt(0),
	})
	BufGet = define(Call{
		Name: "Get", Cpp: "$buf.Get<$T>()", MLIR: "tbuf.get_tensor", Operands: []Operand{tbuf}, Result: local("").result(),
	})
	BufGetFirst = define(Call{
		Name: "Get", Cpp: "$buf.Get<$T>($len)", MLIR: "tbuf.get_tensor $buf, $len : type($buf), type($result), type($len)",
		Operands: []Operand{tbuf, scalar("len", tensor.Uint32)}, Result: local("").result(),
	})
	BufGetWithOffset = define(Call{
		Name: "GetWithOffset", Cpp: "$buf.GetWithOffset<$T>($len, $offset)", MLIR: "tbuf.get_with_offset",
		Operands: []Operand{tbuf, scalar("len", tensor.Uint32), scalar("offset", tensor.Uint32)}, Result: local("").result(),
	})

	NewAllocator = define(Call{
		Name: "LocalMemAllocator", Cpp: "AscendC::LocalMemAllocator<$hardware> $result",
		MLIR:     "local_mem_allocator $hardware : i64($hardware), type($result)",
		Operands: []Operand{enum("hardware", "Hardware").template()}, Result: allocator.result(),
		Place: func(args []*Value) api.TPosition { return memories[args[0].Bits].position },
	})
	Alloc = define(Call{
		Name: "Alloc", Cpp: "$allocator.Alloc<$pos, $T>($len)",
		MLIR:     "local_mem_allocator.alloc_dynamic $allocator, $pos, $len, $T : type($allocator), i32($len), type($result)",
		Operands: []Operand{allocator, position("pos"), scalar("len", tensor.Uint32)}, Result: local("").result(), Place: placedAt(1),
		Check: func(op *Op, _ *Kernel, _ *Chip) error {
			if pos, m := op.Result.Type.Position, op.Args[0].Type.Memory(); MemoryAt(pos) != m {
				return fmt.Errorf("%v is not in the allocator's memory, %v", pos, m)
			}
			return nil
		},
	})
	GetCurAddr = define(Call{
		Name: "GetCurAddr", Cpp: "$allocator.GetCurAddr()", MLIR: "local_mem_allocator.get_cur_addr",
		Operands: []Operand{allocator}, Result: scalar("", tensor.Uint32).result(),
	})
}

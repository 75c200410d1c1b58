package ir

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/tensor"
)

// MatmulWorkspace is the bytes of GM that REGIST_MATMUL_OBJ takes in a mixed kernel.
const MatmulWorkspace = 16 << 20

var (
	matmul       = object("mm", "Matmul")
	kfcServer    = object("server", "KfcServer")
	cubeTiling   = structure("tiling", "TCubeTiling")
	kfcWorkspace = pointer("workspace").generic(AnyElem)
	matmulResult = anyTensor("c").written()
	enAtomic     = scalar("enAtomic", tensor.Uint8)
	sequential   = scalar("enSequentialWrite", tensor.Bool)
	partialSum   = scalar("enPartialSum", tensor.Bool)
	synchronous  = scalar("sync", tensor.Bool).template()
	waitsLater   = scalar("waitIterateBatch", tensor.Bool).template()
	batchSizes   = scalars(tensor.Uint32, "batchA batchB")
	batchStrides = scalars(tensor.Uint32, "matrixStrideA matrixStrideB matrixStrideC")
)

// Making a Matmul, and tying it to a cube core.
var (
	NewMatmul          []*Call
	RegistMatmuls      []*Call
	RegistStaticMatmul *Call
	NewKfcServer       *Call
	KfcInit            *Call
	KfcInitObj         *Call
	KfcRun             *Call
	KfcQuit            *Call
	KfcIsRun           *Call
)

func defineMatmulSetup() {
	NewMatmul = []*Call{newMatmul("MatmulConfig"), newMatmul("MatmulApiStaticTiling")}

	// RegistMatmuls has a form for each number of objects, up to four.
	operands, cpp := []Operand{tpipe, kfcWorkspace}, "REGIST_MATMUL_OBJ(&$pipe, $workspace"
	for _, letter := range "ABCD" {
		mm, tiling := "mm"+string(letter), "tiling"+string(letter)
		operands = append(operands, object(mm, "Matmul"), structure(tiling, "TCubeTiling"))
		cpp += ", $" + mm + ", &$" + tiling
		RegistMatmuls = append(RegistMatmuls, define(Call{Name: "REGIST_MATMUL_OBJ", Cpp: cpp + ")", Operands: slices.Clone(operands)}))
	}
	RegistMatmuls[0].MLIR = "regist_matmul_obj"
	RegistStaticMatmul = define(Call{
		Name: "REGIST_MATMUL_OBJ", Cpp: "REGIST_MATMUL_OBJ(&$pipe, $workspace, $mm, (TCubeTiling*)nullptr)", MLIR: "regist_matmul_obj",
		Operands: []Operand{tpipe, kfcWorkspace, matmul},
	})

	NewKfcServer = define(Call{
		Name: "KfcServer", Cpp: "AscendC::KfcServer $result", MLIR: "construct type($result)()", Result: kfcServer.result(),
	})
	KfcInit = serverCall("Init", "$workspace", "init", kfcWorkspace)
	KfcInitObj = define(Call{ // pyasc's operation would pass the tiling by value
		Name: "InitObj", Cpp: "$server.InitObj(&$pipe, $mm, &$tiling)", Operands: []Operand{kfcServer, tpipe, matmul, cubeTiling}, Core: on(CubeCore),
	})
	KfcRun = serverCall("Run", "$mm", "run", matmul)
	KfcQuit = serverCall("Quit", "", "quit")
	KfcIsRun = define(Call{
		Name: "isRun", Cpp: "$server.isRun()", MLIR: "kfc_server.is_run $server : type($result)",
		Operands: []Operand{kfcServer}, Result: scalar("", tensor.Bool).result(), Core: on(CubeCore),
	})
}

// What a Matmul multiplies.
var (
	SetTensorA         *Call
	SetTensorB         *Call
	SetBias            *Call
	DisableBias        *Call
	SetTail            *Call
	SetSingleShape     *Call
	SetOrgShape        *Call
	SetQuantScalar     *Call
	SetQuantVector     *Call
	SetMatmulHF32      *Call
	SetBatchNum        *Call
	SetMatmulWorkspace *Call
)

func defineMatmulInputs() {
	SetTensorA = method("SetTensorA", "set_tensor_a", anyTensor("a").read().aligned(1), scalar("isTranspose", tensor.Bool))
	SetTensorB = method("SetTensorB", "set_tensor_b", anyTensor("b").read().aligned(1), scalar("isTranspose", tensor.Bool))
	SetBias = method("SetBias", "set_bias", anyTensor("bias").read().aligned(1))
	DisableBias = method("DisableBias", "disable_bias")
	SetTail = method("SetTail", "set_tail", scalars(tensor.Int32, "tailM tailN tailK")...)
	SetSingleShape = method("SetSingleShape", "set_single_shape", scalars(tensor.Int32, "singleM singleN singleK")...)
	SetOrgShape = method("SetOrgShape", "set_org_shape", scalars(tensor.Int32, "orgM orgN orgKa orgKb orgKc")...).
		spelled("", "$mm, $orgM, $orgN, $orgKa, $orgKb, $orgKc", "1, 1, 1, 1, 1, 1")
	SetQuantScalar = method("SetQuantScalar", "set_quant_scalar", scalar("word", tensor.Uint64))
	SetQuantVector = method("SetQuantVector", "set_quant_vector", global("words").read().of(tensor.Uint64))
	SetMatmulHF32 = method("SetHF32", "set_hf32", scalar("enable", tensor.Bool), scalar("transMode", tensor.Int32))
	SetBatchNum = method("SetBatchNum", "set_batch_num", scalars(tensor.Int32, "batchA batchB")...)
	SetMatmulWorkspace = method("SetWorkspace", "set_workspace", global("c"))
}

// The calls that compute.
var (
	Iterate *Call
	// IterateInto leaves the tile in the kernel's own tensor in CO1.
	IterateInto *Call
	GetOffsetC  *Call
	GetTensorC  *Call
	IterateAll  *Call
	// IterateAllLater is the form after which WaitIterateAll can wait.
	IterateAllLater    *Call
	WaitIterateAll     *Call
	IterateBatch       *Call
	IterateBatchOnCube *Call
	IterateNBatch      *Call
	EndMatmul          *Call
)

func defineMatmulIteration() {
	Iterate = method("Iterate", "iterate $mm, $enPartialSum, $sync : type($mm), type($enPartialSum), type($sync), , type($result)", partialSum, synchronous).
		giving(scalar("", tensor.Bool))
	Iterate.Cpp = "$mm.Iterate<$sync>($enPartialSum)"
	IterateInto = method("Iterate", "", partialSum, local("c").read().written().in(L0C).aligned(1024)).giving(scalar("", tensor.Bool))
	IterateInto.MLIR = ""
	GetOffsetC = method("GetOffsetC", "get_offset_c $mm : type($mm)").giving(structure("", "MatrixOffset"))
	GetTensorC = method("GetTensorC", "get_tensor_c", matmulResult, enAtomic, sequential, synchronous).
		spelled("<$sync>($c, $enAtomic, $enSequentialWrite)", "$mm, $c, $enAtomic, $enSequentialWrite, $sync", "")
	IterateAll = method("IterateAll", "iterate_all", matmulResult, enAtomic, synchronous).
		spelled("<$sync>($c, $enAtomic)", "$mm, $c, $enAtomic, $sync", "1, 1, 1, 0, 0, 0, 1")
	IterateAllLater = method("IterateAll", "iterate_all", global("c").written(), enAtomic, sequential, scalar("waitIterateAll", tensor.Bool), synchronous).
		spelled("<$sync>($c, $enAtomic, $enSequentialWrite, $waitIterateAll)",
			"$mm, $c, $enAtomic, $enSequentialWrite, $waitIterateAll, $sync", "1, 1, 1, 1, 1, 0, 1")
	WaitIterateAll = method("WaitIterateAll", "wait_iterate_all")

	IterateBatch = method("IterateBatch", "iterate_batch", slices.Concat([]Operand{matmulResult}, batchSizes, []Operand{sequential},
		batchStrides, []Operand{partialSum, enAtomic, synchronous, waitsLater})...).
		spelled("<$sync>($c, $batchA, $batchB, $enSequentialWrite, $matrixStrideA, $matrixStrideB, $matrixStrideC, $enPartialSum, $enAtomic)",
			"$mm, $c, $batchA, $batchB, $enSequentialWrite, $matrixStrideA, $matrixStrideB, $matrixStrideC, $enPartialSum, $enAtomic, $sync, $waitIterateBatch",
			"1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1")
	IterateBatchOnCube = method("IterateBatch", "iterate_batch_cube_only", slices.Concat([]Operand{matmulResult, partialSum, enAtomic, sequential}, batchStrides)...)
	IterateNBatch = method("IterateNBatch", "iterate_n_batch", slices.Concat(scalars(tensor.Uint32, "batchLoop"), batchSizes, []Operand{sequential},
		batchStrides, []Operand{synchronous, waitsLater})...).
		spelled("<$sync, $waitIterateBatch>($batchLoop, $batchA, $batchB, $enSequentialWrite, $matrixStrideA, $matrixStrideB, $matrixStrideC)",
			"$mm, $batchLoop, $batchA, $batchB, $enSequentialWrite, $matrixStrideA, $matrixStrideB, $matrixStrideC, $sync, $waitIterateBatch", "")
	EndMatmul = method("End", "end")
}

func scalars(t tensor.DType, names string) (operands []Operand) {
	for name := range strings.FieldsSeq(names) {
		operands = append(operands, scalar(name, t))
	}
	return operands
}

func newMatmul(config string) *Call {
	var operands []Operand
	cpp := "AscendC::Matmul<"
	for _, role := range []string{"A", "B", "C", "Bias"} {
		own := []Operand{position("pos" + role), enum("format"+role, "CubeFormat").template(), typeName("elem" + role).generic(AnyElem)}
		if role != "Bias" {
			own = append(own, scalar("isTrans"+role, tensor.Bool).template(), enum("layout"+role, "LayoutMode").template())
		}
		operands, cpp = append(operands, own...), cpp+"AscendC::MatmulType<"+placeholders(own)+">, "
	}
	c := define(Call{
		Name: "Matmul", Cpp: cpp + "$config> $result", Result: matmul.result(), Check: checkMatmul,
		Operands: append(operands, structure("config", config).template()),
	})
	if config == "MatmulConfig" {
		c.MLIR = "construct type($result)()"
	}
	return c
}

func placeholders(operands []Operand) string {
	names := make([]string, len(operands))
	for i, o := range operands {
		names[i] = "$" + o.Name
	}
	return strings.Join(names, ", ")
}

func serverCall(name, cpp, mlir string, operands ...Operand) *Call {
	return define(Call{
		Name: name, Cpp: "$server." + name + "(" + cpp + ")", MLIR: "kfc_server." + mlir,
		Operands: append([]Operand{kfcServer}, operands...), Core: on(CubeCore),
	})
}

// method describes a member of Matmul, which runs on whichever core registered the object.
func method(name, mlir string, operands ...Operand) *Call {
	return define(Call{
		Name: name, Cpp: "$mm." + name + "(" + placeholders(operands) + ")", MLIR: "matmul." + mlir,
		Operands: append([]Operand{matmul}, operands...), Core: on(AnyCore), Check: checkMethod,
	})
}

func (c *Call) giving(result Operand) *Call {
	c.Result = result.result()
	c.Result.resolve()
	return c
}

// spelled gives a method its C++ after the name, and in MLIR its operands and which of the optional ones those are.
func (c *Call) spelled(cpp, operands, segments string) *Call {
	if cpp != "" {
		c.Cpp = "$mm." + c.Name + cpp
	}
	if c.MLIR += " " + operands; segments != "" {
		c.MLIR += " {operandSegmentSizes = array<i32: " + segments + ">}"
	}
	c.MLIR += " : type(" + strings.ReplaceAll(operands, ", ", "), type(") + ")"
	return c
}

func checkMethod(op *Op, k *Kernel, chip *Chip) error {
	m, name := op.Args[0].Type.Matmul(), op.Call.Name
	for role, o := range map[string]MatmulOperand{"a": m.A, "b": m.B, "c": m.C, "bias": m.Bias} {
		if t := op.Arg(role); t != nil && (t.Type.Elem != o.Elem || t.Type.Memory() != MemoryAt(o.Position)) {
			return fmt.Errorf("takes %v in %v, as its MatmulType says, not a %v", o.Elem, MemoryAt(o.Position), t.Type)
		}
	}
	if option := disabledBy(m.Config, name); option != "" {
		return fmt.Errorf("is not compiled in, by the config's %s", option)
	}
	if err := m.checkOutput(op); err != nil {
		return err
	}
	onCube := name == "IterateBatch" && op.Arg("batchA") == nil || name == "SetBatchNum"
	forClients := !onCube && slices.Contains([]string{"IterateBatch", "IterateNBatch", "WaitIterateAll"}, name)
	switch served := k.HasServer(chip); {
	case forClients && !served || onCube && served:
		return fmt.Errorf("has no such form in a %v kernel", k.Kind)
	case strings.Contains(name, "Batch") && (!m.Config.DoNorm || m.A.Layout == api.LayoutNone || m.A.Layout != m.B.Layout || m.C.Layout == api.LayoutNone):
		return errors.New("needs the config CfgNorm, one layout for A and B, and a layout for C")
	case name == "IterateNBatch" && (m.A.Layout == api.LayoutNormal || m.C.Layout == api.LayoutNormal):
		return errors.New("does not take the layout NORMAL; BNGS1S2 has the same order")
	case strings.HasSuffix(name, "Batch") && m.A.Elem == tensor.Int4x2:
		return errors.New("takes no int4")
	}
	return nil
}

// checkOutput holds a method to the way in which the Matmul gives its results.
func (m MatmulClass) checkOutput(op *Op) error {
	name := op.Call.Name
	storesAll := strings.HasPrefix(name, "Iterate") && name != "Iterate"
	switch {
	case MemoryAt(m.C.Position) == L0C && (storesAll || name == "GetTensorC" || name == "Iterate" && op.Arg("c") == nil):
		return errors.New("does not serve a C in CO1: pass the tensor to IterateInto, and store it with Fixpipe")
	case m.Config.IsPartialOutput && (storesAll || name == "SetBias"):
		return errors.New("does not go with isPartialOutput, which takes only Iterate and GetTensorC, and no bias")
	}
	return nil
}

// disabledBy returns the option that leaves a method out, or "".
func disabledBy(config plain.MatmulConfig, method string) string {
	iterates := func(mode api.IterateMode) bool { return config.IterateMode&int(mode) != 0 }
	option, isOptional := map[string]struct {
		name string
		on   bool
	}{
		"End": {"enableEnd", config.EnableEnd}, "GetTensorC": {"enableGetTensorC", config.EnableGetTensorC},
		"SetOrgShape": {"enableSetOrgShape", config.EnableSetOrgShape}, "SetBias": {"enableSetBias", config.EnableSetBias},
		"SetTail": {"enableSetTail", config.EnableSetTail}, "SetQuantVector": {"enableQuantVector", config.EnableQuantVector},
		"Iterate": {"iterateMode", iterates(api.IterateModeNormal)}, "IterateAll": {"iterateMode", iterates(api.IterateModeAll)},
		"IterateBatch":  {"iterateMode", iterates(api.IterateModeBatch)},
		"IterateNBatch": {"iterateMode and isNBatch", iterates(api.IterateModeNBatch) && config.IsNBatch},
	}[method]
	if isOptional && !option.on {
		return option.name
	}
	return ""
}

package sim

import (
	"errors"
	"slices"

	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/tiling"
)

// A vector core does the work of its own Matmul calls, on the pipes of a cube core, which it otherwise lacks.
// So a server has only to be there.
var serving = newState[bool]()

func simulateServer() {
	simulate(func(c *core) {
		c.checkWorkspace(c.arg(1).view)
		for i := 2; i < len(c.op.args); i += 2 {
			c.register(i, c.words(i+1))
		}
		c.connect()
	}, ir.RegistMatmuls...)
	simulate(func(c *core) {
		c.checkWorkspace(c.arg(1).view)
		c.register(2, nil)
		c.connect()
	}, ir.RegistStaticMatmul)

	simulate(func(*core) {}, ir.NewKfcServer, ir.KfcQuit)
	simulate(func(c *core) { c.checkWorkspace(c.arg(1).view) }, ir.KfcInit)
	simulate(func(c *core) { c.register(2, c.words(3)) }, ir.KfcInitObj)
	simulate(asking((*core).hasClients), ir.KfcIsRun)
	simulate(func(c *core) {
		c.matmulAt(1)
		*serving.of(c) = true
		c.await(func() bool { return !c.hasClients() }, func() string { return "its vector cores to end" })
	}, ir.KfcRun)
}

func (c *core) hasServer() bool { return c.machine.kernel.HasServer(c.machine.Chip) }

func (c *core) hasClients() bool {
	return slices.ContainsFunc(c.block.cores, func(mate *core) bool { return mate.kind == ir.VectorCore && !mate.done })
}

func (c *core) checkWorkspace(v view) {
	if bytes := v.limit - v.addr; c.hasServer() && bytes < ir.MatmulWorkspace {
		c.fail(OutOfBounds, nil, "needs a workspace of %d bytes in a mixed kernel, and has %d", ir.MatmulWorkspace, bytes)
	}
}

// connect makes a cube core the server, and has a vector core wait for it.
func (c *core) connect() {
	switch {
	case !c.hasServer():
	case c.kind == ir.CubeCore:
		*serving.of(c), c.returning = true, true
	default:
		c.await(func() bool { return *serving.of(c.block.cores[0]) }, func() string { return "its cube core to register too, and serve it" })
	}
}

// register gives argument i, a Matmul, its tiling. A static tiling's numbers take the place of the argument's.
func (c *core) register(i int, words []uint64) {
	c.livePipe()
	m, fields := c.arg(i).object.(*matmul), table.Named("TCubeTiling").Leaves
	merged := make([]uint64, len(fields))
	copy(merged, words)
	for j, field := range fields {
		if n, ok := m.Static[field.Path]; ok {
			merged[j] = uint64(n)
		}
	}
	t := plain.DecodeTCubeTiling(merged)
	if words == nil { // SetOrgShape may follow
		t.M, t.N, t.Ka, t.Kb = max(t.M, t.SingleCoreM), max(t.N, t.SingleCoreN), max(t.Ka, t.SingleCoreK), max(t.Kb, t.SingleCoreK)
	}
	operands := tiling.Operands{Elem: m.A.Elem, TransA: m.A.IsTrans, TransB: m.B.IsTrans, MDL: m.Config.DoMultiDataLoad}
	if err := tiling.CheckMatmul(c.machine.Chip, t, operands); errors.Is(err, tiling.ErrCapacity) {
		c.fail(Capacity, nil, "takes an illegal tiling: %v", err)
	} else if err != nil {
		c.fail(BadArgument, nil, "takes an illegal tiling: %v", err)
	}
	c.checkConfig(m.Config, t)
	if !c.hasServer() {
		next := &tpipes.of(c).next[ir.L1]
		*next = c.allocate(ir.L1, *next, tiling.L1Bytes(t, operands), "").hi
	}
	m.tiling, m.registered = t, true
	m.whole, m.share = wholeShape{t.M, t.N, t.Ka, t.Kb, 0}, shape{t.SingleCoreM, t.SingleCoreN, t.SingleCoreK}
}

func (c *core) checkConfig(config plain.MatmulConfig, t plain.TCubeTiling) {
	if config.DecompMode != 0 {
		c.fail(BadArgument, nil, "cannot be simulated with decompMode, whose formats the vendor does not describe")
	}
	fixed := [...]int{config.BasicM, config.BasicN, config.BasicK, config.SingleCoreM, config.SingleCoreN, config.SingleCoreK}
	for i, given := range [...]int{t.BaseM, t.BaseN, t.BaseK, t.SingleCoreM, t.SingleCoreN, t.SingleCoreK} {
		if fixed[i] != 0 && fixed[i] != given {
			c.fail(BadArgument, nil, "takes a tiling whose %s%c is %d, but the config fixes it at %d", [...]string{"base", "singleCore"}[i/3], "MNK"[i%3], given, fixed[i])
		}
	}
}

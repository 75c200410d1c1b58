package sim_test

import (
	"math"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
)

func (k rig) on(block int, body func()) { k.If(k.GetBlockIdx().Eq(block), body) }

// cacheEarly has a core cache a line while another writes the rest of it.
func (k rig) cacheEarly(reader, writer int) {
	k.load(k.x.From(64))
	k.on(writer, func() {
		ascend.DataCopy(k.x.From(8), k.scratch, 8) // cause
	})
	k.on(reader, func() { k.x.GetValue(0) })
	k.SyncAll(true)
	k.on(reader, func() {
		k.x.GetValue(7)
		k.x.GetValue(8) // bug
	})
}

// These would be missed if the order of the simulator's turns, or some other synchronisation nearby, counted.
func TestBugsThatALuckyOrderHides(t *testing.T) {
	for name, bug := range map[string]struct {
		kind sim.Kind
		body func(k rig)
	}{
		"the reader's turn is first": {sim.StaleCache, func(k rig) { k.cacheEarly(0, 1) }},
		"the writer's turn is first": {sim.StaleCache, func(k rig) { k.cacheEarly(1, 0) }},
		"a barrier without a flush": {sim.StaleCache, func(k rig) {
			k.on(0, func() {
				k.x.SetValue(0, 1) // cause
			})
			k.SyncAll(true)
			k.on(1, func() {
				ascend.DataCopy(k.scratch, k.x, 8) // bug
			})
			k.SyncAll(true)
		}},
		"a line that goes back over a copy": {sim.StaleCache, func(k rig) {
			k.on(1, k.Return)
			k.load(k.x)
			ascend.DataCopy(k.z, k.scratch, 8) // cause
			k.z.SetValue(8, 1)                 // bug
		}},
		"the compiler waits for the first copy only": {sim.Hazard, func(k rig) {
			ascend.DataCopy(k.scratch.From(32), k.x, 32)
			ascend.DataCopy(k.scratch, k.x, 32)                           // cause
			ascend.Muls(k.scratch, k.scratch, k.scratch.GetValue(32), 32) // bug
		}},
		"an atomic sum and an atomic maximum": {sim.Race, func(k rig) {
			k.load(k.x.From(64))
			ascend.SetAtomicAdd[float32](k.Builder)
			k.on(1, func() { ascend.SetAtomicMax[float32](k.Builder) })
			ascend.DataCopy(k.x, k.scratch, 8) // bug
			ascend.SetAtomicNone(k.Builder)
		}},
		"Continue before the counter moves": {sim.EndlessLoop, func(k rig) {
			i := ascend.NewVar[int32](k.Builder, "i", 0)
			for range k.While(func() ascend.Bool { return i.Lt(9) }) { // bug
				ascend.Duplicate(k.scratch, 1, 64)
				k.If(i.Eq(5), k.Continue)
				i.Set(i.Add(1))
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			config := sim.Config{Blocks: 2, MaxTurns: math.MaxInt64}
			t.Log(simtest.Catches(t, bug.kind, traceRig(t, ascend.MixVector, bug.body), config, sim.Input(counting(256)), sim.Output(make([]float32, 256))))
		})
	}
}

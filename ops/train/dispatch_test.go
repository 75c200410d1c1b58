package train_test

import (
	"math"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/train"
	"github.com/opkiln/opkiln/tensor"
)

func TestDispatchIsItsDefinition(t *testing.T) {
	tensortest.Seeds(t, 30, func(t *testing.T, r tensortest.Rand) {
		dtype, cx := tensortest.Pick(r, tensortest.Floats...), r.Context()
		samples, hidden, experts, capacity := r.IntN(20), tensortest.Pick(r, 0, 1, 17, 33, 2100), r.IntN(4), 1+r.IntN(4)
		routing := train.Routing{
			Indices: r.Uniform(tensor.Int32, -1.4, float64(experts)+0.4, samples), Locations: r.Uniform(tensor.Int32, -1.4, float64(capacity)+0.4, samples),
			Experts: experts, Capacity: capacity,
		}
		gates, x, routed := r.Uniform(dtype, 0.1, 1, samples), r.Uniform(dtype, 0.5, 2, samples, hidden), r.Uniform(dtype, 0.5, 2, experts*capacity, hidden)
		gs, xs, grads, locations := values(gates), values(x), values(routed), values(routing.Locations)
		want, wantData, wantGates := values(routed), make([]float64, len(xs)), make([]float64, samples)
		for i, expert := range values(routing.Indices) {
			if expert < 0 || int(expert) >= experts || locations[i] < 0 || int(locations[i]) >= capacity {
				continue
			}
			for h := range hidden {
				at := (int(expert)*capacity+int(locations[i]))*hidden + h
				want[at], wantData[i*hidden+h] = gs[i]*xs[i*hidden+h], gs[i]*grads[at]
				wantGates[i] += grads[at] * xs[i*hidden+h]
			}
		}
		near(t, tensor.Must(train.DispatchBackwardData(cx, r.Uniform(dtype, 1, 2, samples, hidden), routed, gates, routing)), wantData)
		near(t, tensor.Must(train.DispatchBackwardGate(cx, r.Uniform(dtype, 1, 2, samples), routed, x, routing)), wantGates)
		must(t, train.Dispatch(cx, routed, gates, x, routing))
		near(t, routed, want)
	})
}

func TestDispatchRefuses(t *testing.T) {
	x, gates := zeros(tensor.Float32, 2, 3), zeros(tensor.Float32, 2)
	routing := func(experts, capacity, locations int) train.Routing {
		return train.Routing{Indices: zeros(tensor.Int32, 2), Locations: zeros(tensor.Int32, locations), Experts: experts, Capacity: capacity}
	}
	tensortest.Refused(t, train.Dispatch(nil, x, gates, x, routing(1, 2, 2)), "memory of its own")
	tensortest.Refused(t, train.Dispatch(nil, zeros(tensor.Float32, 2, 4), gates, x, routing(1, 2, 2)), "x", "shape")
	tensortest.Refused(t, errOf(train.DispatchBackwardData(nil, nil, x, gates, routing(-1, -2, 2))), "Experts")
	tensortest.Refused(t, errOf(train.DispatchBackwardData(nil, nil, x, gates, routing(2, 2, 2))), "2 rows for each of 2 experts")
	tensortest.Refused(t, errOf(train.DispatchBackwardGate(nil, nil, x, x, routing(1, 2, 3))), "Locations")
	must(t, train.Dispatch(nil, zeros(tensor.Float32, math.MaxInt32, 0), gates, zeros(tensor.Float32, 2, 0), routing(1, math.MaxInt32, 2)))
}

package api_test

import (
	"fmt"

	"github.com/opkiln/opkiln/ascend/api"
)

func ExampleParams() {
	var p api.Params = api.MrgSort4Info{ElementLengths: [4]api.Value{32, 16}, ValidBit: 3}
	for i, value := range p.Values() {
		leaf := p.Type().Leaves[i]
		if value == nil {
			value = leaf.Default
		}
		fmt.Println(leaf.Scalar.Cpp(), leaf.Path, value)
	}
	// Output:
	// uint16_t elementLengths[0] 32
	// uint16_t elementLengths[1] 16
	// uint16_t elementLengths[2] 0
	// uint16_t elementLengths[3] 0
	// bool ifExhaustedSuspension 0
	// uint16_t validBit 3
	// uint8_t repeatTimes 1
}

func ExampleEnum() {
	for _, e := range []api.Enum{api.MTE2ToV, api.QuantDEQF16, api.CmpMode(9)} {
		fmt.Println(e.Type().Cpp, e, e.Int())
	}
	// Output:
	// AscendC::HardEvent MTE2_V 4
	// QuantMode_t DEQF16 11
	// AscendC::CMPMODE CmpMode(9) 9
}

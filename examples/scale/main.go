// Command scale is the kernel of docs/ascend-tutorial.md. It simulates a faulty draft and
// the finished kernel, and prints the latter as Ascend C.
package main

import (
	"fmt"
	"log"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/emit"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
)

func main() {
	try(draft)
	source, err := emit.Kernel(try(scale), ir.A2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(source)
}

func try(function any) *ascend.Kernel {
	kernel, err := ascend.Trace(ascend.Vector, "scale(x, y, alpha, beta, n)", function)
	if err != nil {
		log.Fatal(err)
	}

	const n = 100_003
	x, y := make([]float32, n), make([]float32, n)
	report, err := sim.Run(nil, kernel, sim.Config{Blocks: 8}, sim.Input(x), sim.Output(y), 2, 0.5, n)
	if err != nil {
		fmt.Println(err)
		return kernel
	}
	pipe, cycles := report.Busiest()
	fmt.Printf("y[%d] = %v; %v works for %d of %d cycles\n", n-1, y[n-1], pipe, cycles, report.Cycles)
	return kernel
}

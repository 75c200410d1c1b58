package samples

import (
	"math/rand/v2"
	"testing"

	"github.com/opkiln/opkiln/tensor"
)

func TestRowsLongerThanTheParametersHold(t *testing.T) {
	d := &draw{Rand: rand.New(rand.NewPCG(1, 0))}
	for name, trial := range map[string]Trial{
		"nd2nz": ndToNzTrial(d.uniform(tensor.Int8, -100, 100, 3, 1<<16+5)),
		"aipp":  aippTrial(d, 4, 2*aippTile+6),
	} {
		if _, err := trial.Run(nil); err != nil {
			t.Fatal(name, err)
		}
		if err := trial.Judge(); err != nil {
			t.Error(name, err)
		}
	}
}

package samples

import (
	"fmt"
	"testing"
)

func TestEverySampleIsRightAtAnySize(t *testing.T) {
	for _, s := range All() {
		for _, dtype := range s.DTypes {
			t.Run(fmt.Sprint(s.Name, "/", dtype), func(t *testing.T) {
				t.Parallel()
				for seed, size := range []int{1, 2, 7, 16, 33, 100, 300} {
					trial, err := s.Trial(dtype, size, uint64(seed))
					if trial.Config.Blocks > 1 && size == 100 {
						trial.Config.Blocks /= 2 // a kernel must not count on its host's choice
					}
					if err == nil {
						_, err = trial.Run(nil)
					}
					if err == nil {
						err = trial.Judge()
					}
					if err != nil {
						t.Fatalf("size %d, seed %d: %v", size, seed, err)
					}
				}
			})
		}
	}
}

package cuda

import (
	"errors"
	"testing"
)

func TestAnAuditCatchesWritesAroundScratch(t *testing.T) {
	for offset, want := range map[int]error{-1: ErrRedzone, 0: nil, 99: nil, 100: ErrRedzone} {
		d := Emulate()
		err := d.Audit(func() error {
			return d.enter(func(r *run) {
				r.scratch(100)
				r.clear(r.temporaries[0][redzone+offset:][:1])
			})
		})
		if !errors.Is(err, want) {
			t.Errorf("a write at %d gave %v, want %v", offset, err, want)
		}
	}
}

package table

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryTypeOfTheDialectHasARecord(t *testing.T) {
	var mnemonics, parameterised int
	for _, r := range All() {
		if Named(r.Name) != r {
			t.Errorf("two records are named %s", r.Name)
		}
		found, ok := ByMnemonic(r.Mnemonic)
		if ok != (r.Mnemonic != "") || ok && found != r {
			t.Errorf("%s is not what its mnemonic %q finds", r.Name, r.Mnemonic)
		}
		if ok {
			mnemonics++
		}
		if r.MLIRParameters {
			parameterised++
		}
	}
	if mnemonics != 84 || parameterised != 12 {
		t.Errorf("%d MLIR types, %d with parameters; want 84 and 12", mnemonics, parameterised)
	}
}

func TestRecordsAreConsistent(t *testing.T) {
	for _, r := range All() {
		for _, name := range slices.Concat(r.Forms...) {
			if _, ok := r.Field(name); !ok {
				t.Errorf("a constructor of %s takes the unknown field %s", r.Name, name)
			}
		}
		for _, p := range r.Presets {
			for name := range p.Values {
				if _, ok := r.Field(name); !ok {
					t.Errorf("%s sets the unknown field %s", p.Name, name)
				}
			}
		}
		for _, f := range r.Fields {
			if f.Type != nil && !slices.Contains(all(), f.Type) {
				t.Errorf("the type of %s.%s is not listed", r.Name, f.Name)
			}
			for _, l := range r.Leaves[f.First:][:f.Count] {
				if !strings.HasPrefix(l.Path, f.Name) {
					t.Errorf("%s.%s spans the leaf %s", r.Name, f.Name, l.Path)
				}
			}
		}
		for _, l := range r.Leaves {
			if l.Enum == nil {
				continue
			}
			if _, ok := l.Enum.Enumerator(l.Default); !ok {
				t.Errorf("the default of %s.%s is no %s", r.Name, l.Path, l.Enum.Name)
			}
		}
		for _, e := range r.Enumerators {
			if r.Spell(e.Value) != e.Name {
				t.Errorf("%s has two enumerators of value %d", r.Name, e.Value)
			}
		}
	}
}

func TestSpellings(t *testing.T) {
	for _, c := range []struct {
		enum      string
		value     int64
		cpp, mlir string
		number    int64
	}{
		{"TPosition", 9, "AscendC::TPosition::VECIN", "vecin", 9},
		{"TPosition", 13, "AscendC::TPosition::TSCM", "", 0},
		{"PipeT", 10, "PIPE_FIX", "pipe_fix", 10},
		{"CmpMode", 5, "AscendC::CMPMODE::NE", "NE", 5},
		{"RoundMode", 6, "AscendC::RoundMode::CAST_ODD", "CAST_ODD", 6},
		{"QuantModes", 0, "QuantMode_t::NoQuant", "no_quant", 0},
		{"LayoutMode", 1, "LayoutMode::BSNGD", "bsngd", 2},
		{"TShapeType", 10, "AscendC::TShapeType::FRACTAL_Z_3D", "", 0},
	} {
		r := Named(c.enum)
		if e, _ := r.Enumerator(c.value); r.Scope+e.Name != c.cpp || e.MLIR != c.mlir || e.MLIRValue != c.number {
			t.Errorf("got %s%+v, want %+v", r.Scope, e, c)
		}
	}
}

func TestANestedStructTakesItsPresetsDefaults(t *testing.T) {
	for record, want := range map[string]int64{"MatmulConfig": 0, "MatmulApiStaticTiling": 1} {
		l, ok := find(Named(record).Leaves, func(l Leaf) bool { return strings.HasSuffix(l.Path, "doNorm") })
		if !ok || l.Default != want {
			t.Errorf("%s: got %+v, want the default %d", record, l, want)
		}
	}
}

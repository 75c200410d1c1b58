package main

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
)

func TestThePageIsCurrent(t *testing.T) {
	want, err := page()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../../../docs/ascend-types.md")
	if err != nil || !bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want) {
		t.Errorf("docs/ascend-types.md is stale (%v): run go generate ./ascend", err)
	}
}

func TestSomeCallOnSomeChipTakesEachType(t *testing.T) {
	for _, r := range rows() {
		if r.Chips() == "" {
			t.Errorf("no call takes or gives %s", r.Name)
		}
	}
}

func TestEveryCallIsSimulated(t *testing.T) {
	for _, call := range ir.Calls() {
		if !sim.Simulates(call) {
			t.Errorf("%s is not", call.Signature())
		}
	}
}

func TestGapsNamePartsOfTheirTypes(t *testing.T) {
	for _, r := range table.All() {
		for _, gap := range r.Gaps {
			for _, part := range gap.Parts {
				_, isField := r.Field(part)
				if !isField && !slices.ContainsFunc(r.Enumerators, func(e table.Enumerator) bool { return e.Name == part }) {
					t.Errorf("%s has no %s", r.Name, part)
				}
			}
		}
	}
}

func TestEveryTypeOfTheModeHeaderHasARecord(t *testing.T) {
	for name := range strings.FieldsSeq(`ClipReluMode ReluMode TShapeType RoundMode CMPMODE SELMODE DeqScale BinaryScalarOp ReduceMode
		ReduceOrder DumpType CLAMPMODE PcieCtrl DeQuantMode SpecialPurposeReg SyncAllConfig`) {
		if !slices.ContainsFunc(table.All(), func(r *table.Type) bool { return r.Cpp == "AscendC::"+name }) {
			t.Errorf("%s has none", name)
		}
	}
}

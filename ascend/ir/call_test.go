package ir

import (
	"regexp"
	"slices"
	"testing"
)

func TestPatternsNameOperands(t *testing.T) {
	placeholder := regexp.MustCompile(`\$(\w+)`)
	for _, call := range Calls() {
		names := []string{"result", "T", "U"}
		for _, operand := range call.Operands {
			if slices.Contains(names, operand.Name) {
				t.Errorf("%s: the name %s is taken", call.Signature(), operand.Name)
			}
			names = append(names, operand.Name)
		}
		for _, match := range placeholder.FindAllStringSubmatch(call.Cpp+" "+call.MLIR, -1) {
			if !slices.Contains(names, match[1]) {
				t.Errorf("%s has no operand %s", call.Signature(), match[1])
			}
		}
		if (call.Only == 0) != (call.Lack == "") {
			t.Errorf("%s needs both Only and Lack, or neither", call.Signature())
		}
	}
}

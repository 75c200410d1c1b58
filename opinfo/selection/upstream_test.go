package selection

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/opinfo"
)

// A node that has the dtypes of an entry's first row gets an exact row, unless a rule drops that one.
func TestRealEntriesSelectTheirOwnRows(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/upstream/op-info/*/*.[ic][no][in]*") // .ini and .config
	if paths == nil {
		t.Skip("the registries of MindSpore and CANN are not beside the checkout")
	}
	for _, path := range paths {
		r, err := opinfo.Read(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range r.InForce() {
			rows := e.Rows()
			if len(rows) == 0 || e.Imply == opinfo.AKG || e.OpFile == "Null" {
				continue
			}
			g := &Graph{Nodes: []Node{{Op: e.Name}}}
			for i, cell := range rows[0] {
				own, node := Tensor{Name: fmt.Sprint("t", i), DType: cmp.Or(cell.DType, "float16"), Shape: []int{2, 16, 4, 4}}, &g.Nodes[0]
				if i < len(e.Inputs) {
					g.Inputs, node.Inputs = append(g.Inputs, own), append(node.Inputs, own.Name)
				} else {
					node.Outputs = append(node.Outputs, own)
				}
			}
			p, err := Select(opinfo.Index{e.Name: {e}}, g, Options{})
			if err != nil {
				if slices.Contains(e.DTypes(), "string") || slices.Contains(e.DTypes(), "resource") {
					continue // such tensors have no size
				}
				t.Fatal(e.Name, err)
			}
			if c := p.Minimize().Choices[0]; c.Stage != Exact && c.Status != Unknown && c.Candidates[0].misfit != wrongShape {
				t.Errorf("%s:%d: %s: %v", path, e.Line, c.Status, c.Candidates[0].Lost)
			}
		}
	}
}

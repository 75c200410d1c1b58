package runner

import (
	"fmt"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/verify/catalog"
)

// mergeCase lists so many inputs. With five it has moving statistics, which are not among its outputs.
func mergeCase(inputs ...string) string {
	text := `op_name: "sync_batchnorm_gather_stats_with_counts"` + criteria
	for i, input := range inputs {
		text += fmt.Sprintf(`input { id: "in%d" dtype: DTYPE_FLOAT layout: LAYOUT_ARRAY %s }`, i, input)
	}
	return text + y4 + `}` + y4 + `}`
}

func TestInputsUpdatedWithoutBeingOutputs(t *testing.T) {
	const each, moving, counts = `shape { dims: [2, 4] } value_f: [1, 2, 3, 4, 4, 3, 1, 2]`, `shape { dims: 4 } value_f: [7, 7, 7, 7]`, `shape { dims: 2 } value_f: [3, 5]`
	seesFourOutputs := func(c *catalog.Call, kernel func()) {
		if len(c.Out) != 4 || len(c.Node.GetOutput()) != 4 || c.Out[0] != c.In[2] || c.Out[1] != c.In[3] || *at(c.Out[0], 0) != 7 {
			t.Errorf("the backend got %v and %v", c.In, c.Out)
		}
		if kernel(); *at(c.Out[0], 0) == 7 {
			t.Error("the moving mean was not updated")
		}
	}
	five := mergeCase(each, each, moving, moving, counts)
	for name, c := range map[string]struct {
		text    string
		backend planted
		want    string
	}{
		"updated":       {five, seesFourOutputs, "pass"},
		"past its end":  {five, after(func(c *catalog.Call) { *at(c.In[3], 4) = 1 }), "fail out_of_bounds"},
		"another input": {five, after(func(c *catalog.Call) { *at(c.In[4], 0) = 1 }), "fail input_changed"},
		"no such form":  {mergeCase(each, each), seesFourOutputs, "error"},
	} {
		got := slices.Collect((&Runner{Backend: c.backend}).Test(t.Context(), write(t, c.text)))[0]
		if outcome(got) != c.want {
			t.Errorf("%s: got %q, want %q: %+v", name, outcome(got), c.want, got)
		}
	}
}

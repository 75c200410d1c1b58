package gen

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/draft"
)

const digestsFile = "testdata/digests.txt"

var (
	update = flag.Bool("update", false, "rewrite "+digestsFile)
	seeds  = flag.Uint64("seeds", 8, "how many seeds of each operator go into its digest")
)

// A seed that a user has noted must give the same data on any machine. Go fuses x*y+z on arm64 and not
// on amd64, so this needs to run on both.
func TestASeedGivesTheSameBytesEverywhere(t *testing.T) {
	digests := slices.Concat(generatorDigests(t), recipeDigests(t))
	if *update {
		if err := os.WriteFile(digestsFile, []byte(strings.Join(digests, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	known := strings.Fields(string(must(os.ReadFile(digestsFile))))
	for _, digest := range digests {
		if !slices.Contains(known, digest) {
			t.Errorf("%s is not in %s; for a new generator, or one changed on purpose, use -update and say so in the changelog", digest, digestsFile)
		}
	}
}

func generatorDigests(t *testing.T) (digests []string) {
	for _, op := range catalog.All() {
		sum := sha256.New()
		for seed := uint64(0); seed < *seeds && op.Generate != nil; seed++ {
			drawn, err := op.Draw(draft.Recipe{Seed: seed})
			if errors.Is(err, draft.ErrRejected) {
				continue
			}
			if err := must(drawn, err).Case.Encode(sum, cases.Binary); err != nil {
				t.Fatal(err)
			}
		}
		digests = append(digests, fmt.Sprintf("%s:%.8x", op.Name, sum.Sum(nil)))
	}
	return digests
}

// recipeDigests covers the inputs that a case file draws with random_data.
func recipeDigests(t *testing.T) (digests []string) {
	const text = `op_name: "copy" input { id: "x" shape { dims: 5001 } layout: LAYOUT_ARRAY dtype: DTYPE_%s random_data { seed: 7 distribution: %s } }`
	for _, recipe := range []string{
		"UNIFORM lower_bound: -3.7 upper_bound: 101.3",
		"GAUSSIAN mu: 0.3 sigma: 11.7",
		"SAMPLE lower_bound: -10 upper_bound: 9000",
		"BINOMIAL lower_bound: 40 upper_bound: 0.3",
		"DISCRETE_UNIFORM lower_bound: -70 upper_bound: 901",
		"CERTAIN true_number: 700",
		"UNIQUE_INDEX begin_index: 2 end_index: 50 dim_shape: 3 negative_ratio: 0.3",
	} {
		sum := sha256.New()
		for _, dtype := range []string{"HALF", "BFLOAT16", "FLOAT", "DOUBLE", "INT32"} {
			input := must(cases.Parse("drawn.prototxt", fmt.Appendf(nil, text, dtype, recipe), cases.Options{})).Inputs[0]
			data := make([]byte, input.SpanBytes())
			if _, err := input.Load(nil, data, numfmt.FitNone); err != nil {
				t.Fatal(err)
			}
			sum.Write(data)
		}
		digests = append(digests, fmt.Sprintf("%s:%.8x", strings.Fields(recipe)[0], sum.Sum(nil)))
	}
	return digests
}

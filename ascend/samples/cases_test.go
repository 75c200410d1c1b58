package samples

import (
	"flag"
	"testing"

	"github.com/opkiln/opkiln/ascend/simtest"
)

var hunted = flag.Int("cases", 30, "hunt so many cases of each operator")

func TestGoldenCases(t *testing.T) { simtest.Cases(t, Backend(), "../../testdata/golden") }

func TestHuntIsClean(t *testing.T) { simtest.Hunt(t, Backend(), *hunted) }

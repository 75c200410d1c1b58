package dense

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/machine"
	"github.com/opkiln/opkiln/internal/work"
)

// ConvChoices are the configs that a tuner chose, as "opkiln tune --cache" stores them.
type ConvChoices map[ConvKey]ConvConfig

// A ConvKey says what a choice holds for. Both parts are text to compare, not to parse.
type ConvKey struct {
	Machine string `json:"machine"`
	Problem string `json:"problem"`
}

// ConvMachine returns the Machine of choices made here: the processor, the instruction set
// in use, and the number of threads that cx allows.
func ConvMachine(cx *compute.Context) string {
	info := machine.Describe()
	return fmt.Sprintf("%s, %s, threads=%d", info.CPU, info.SIMD, work.Threads(cx))
}

const (
	choicesFormat    = "opkiln convolution choices"
	choicesVersion   = 1
	maxChoicesSize   = 64 << 20
	maxChoicesValues = 1 << 22 // each takes far more memory than text
)

type choicesHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type choicesFile struct {
	choicesHeader
	Choices []storedChoice `json:"choices"`
}

type storedChoice struct {
	ConvKey
	Config string `json:"config"`
}

// LoadConvChoices reads a file of choices.
func LoadConvChoices(path string) (ConvChoices, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	choices, err := ReadConvChoices(file)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return choices, nil
}

// ReadConvChoices is LoadConvChoices for any source, such as an embedded file. Empty input holds no choices.
func ReadConvChoices(r io.Reader) (ConvChoices, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxChoicesSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxChoicesSize {
		return nil, fmt.Errorf("a file of choices may have at most %d MiB", maxChoicesSize>>20)
	}
	if bytes.Count(data, []byte(",")) > maxChoicesValues {
		return nil, fmt.Errorf("a file of choices may have at most %d values", maxChoicesValues)
	}
	if data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF"))); len(data) == 0 {
		return ConvChoices{}, nil
	}
	var file choicesFile
	err = json.Unmarshal(data, &file) // fills the header even if a later version changes the rest
	switch {
	case file.Format != choicesFormat:
		return nil, fmt.Errorf("not a file of convolution choices: %w", cmp.Or(err, fmt.Errorf("its format is %.40q", file.Format)))
	case file.Version != choicesVersion:
		return nil, fmt.Errorf("the choices have version %d, but this opkiln reads version %d", file.Version, choicesVersion)
	case err != nil:
		return nil, err
	}
	choices := make(ConvChoices, len(file.Choices))
	for i, choice := range file.Choices {
		if choices[choice.ConvKey], err = ParseConvConfig(choice.Config); err != nil {
			return nil, fmt.Errorf("choices[%d]: %w", i, err)
		}
	}
	return choices, nil
}

// Write writes the choices in the order of their keys.
func (c ConvChoices) Write(w io.Writer) error {
	file := choicesFile{choicesHeader{choicesFormat, choicesVersion}, []storedChoice{}}
	for _, key := range slices.SortedFunc(maps.Keys(c), func(a, b ConvKey) int {
		return cmp.Or(cmp.Compare(a.Machine, b.Machine), cmp.Compare(a.Problem, b.Problem))
	}) {
		file.Choices = append(file.Choices, storedChoice{key, c[key].MLIR()})
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(file)
}

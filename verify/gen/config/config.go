// Package config reads the JSON files of Cambricon's case generator, in both their forms: the manual one,
// which lists cases, and the random one, which stands for every combination of its alternatives.
package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/opkiln/opkiln/verify/catalog"
)

const (
	maxFileSize = 16 << 20
	maxValues   = 1 << 21 // each takes far more memory than text
	maxCases    = 1 << 20
	maxTensors  = 1 << 12 // of one case
)

// A Config describes cases of one operator.
type Config struct {
	Path string
	Op   *catalog.Op
	// Len counts the cases. If Combined, they are the combinations of a random config, and not all need be valid.
	Len      int
	Combined bool

	seed  uint64
	top   object
	entry func(index int) object
}

// Read reads the config at path. The seed decides all that it leaves to chance.
func Read(path string, seed uint64) (*Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(decoded(file), maxFileSize+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, data, seed)
}

func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Parse is Read for UTF-8 text at hand.
func Parse(path string, data []byte, seed uint64) (*Config, error) {
	c := &Config{Path: path, seed: seed}
	err := c.parse(data)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", path, 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func (c *Config) parse(data []byte) error {
	if len(data) > maxFileSize {
		return fmt.Errorf("the file is larger than %d MiB", maxFileSize>>20)
	}
	if bytes.Count(data, []byte(","))+bytes.Count(data, []byte("{")) > maxValues {
		return fmt.Errorf("the file has more than %d values", maxValues)
	}
	if err := json.Unmarshal(data, &c.top); err != nil {
		return err
	}
	var name string
	var entries []object
	if err := c.top.get(fields{"op_name": &name, "manual_data": &entries}); err != nil {
		return err
	}
	switch c.Op = catalog.Find(strings.ToLower(strings.TrimSpace(name))); {
	case name == "":
		return errors.New("op_name is missing")
	case c.Op == nil:
		return fmt.Errorf("op_name: unknown operator %.60q", name)
	case len(entries) > 0:
		c.Len, c.entry = len(entries), func(i int) object { return entries[i] }
		return nil
	case c.top["inputs"] != nil:
		return c.combine()
	}
	return errors.New("there are no cases; expected manual_data, or inputs for a random config")
}

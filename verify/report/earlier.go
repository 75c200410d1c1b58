package report

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/verify/judge"
)

// earlier holds the times and errors of an earlier report, by operator and base name, so that the cases may have moved.
// Once it is read, namesakes are in the order of their trails.
type earlier map[caseKey][]earlierCase

type caseKey struct{ op, name string }

type earlierCase struct {
	trail        string // of its path
	microseconds float64
	errors       map[string]float64
}

// IsJSON reports whether a gate reads a file as our JSON, and not as GoogleTest's XML.
func IsJSON(file string) bool { return strings.EqualFold(filepath.Ext(file), ".json") }

func readEarlier(file string) (e earlier, err error) {
	if e = (earlier{}); IsJSON(file) {
		err = e.readJSON(file)
	} else {
		err = readFile(file, e.decodeXML)
	}
	for key, namesakes := range e {
		slices.SortStableFunc(namesakes, func(a, b earlierCase) int { return strings.Compare(a.trail, b.trail) })
		e[key] = slices.CompactFunc(namesakes, func(a, b earlierCase) bool { return a.trail == b.trail })
	}
	return e, err
}

func (e earlier) readJSON(file string) error {
	for c, err := range (&stored{path: file}).cases() {
		if err == nil {
			err = e.add(properties(c.Result))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e earlier) decodeXML(r *ration) error {
	const deepest = 32
	d, depth := xml.NewDecoder(r), 0
	var list []property
	for {
		token, err := d.Token()
		switch t := token.(type) {
		case xml.StartElement:
			if depth++; depth > deepest {
				err = fmt.Errorf("elements nest deeper than %d", deepest)
			}
			if t.Name.Local == "testcase" {
				list = list[:0]
			}
			if t.Name.Local == "property" {
				list = append(list, property{attribute(t, "name"), attribute(t, "value")})
			}
		case xml.EndElement:
			if depth--; t.Name.Local == "testcase" {
				err, list = e.add(list), list[:0]
				r.renew()
			}
		}
		switch line, _ := d.InputPos(); {
		case errors.Is(err, io.EOF) && len(e) == 0:
			return errors.New("found no test with a case_path; expected GoogleTest's XML, or a JSON report named *.json")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	if i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return element.Attr[i].Value
	}
	return ""
}

func (e earlier) add(list []property) error {
	c, key, err := parseProperties(list)
	if err == nil && c.trail != "" {
		e[key] = append(e[key], c)
	}
	return err
}

func parseProperties(list []property) (c earlierCase, key caseKey, err error) {
	c.errors = map[string]float64{}
	for _, p := range list {
		var x float64
		switch {
		case p.name == "op_name":
			key.op = p.value
		case p.name == "case_path" && p.value != "":
			key.name, c.trail = baseName(p.value), trailOf(p.value)
		case p.name == "hardware_time_base":
			c.microseconds, err = parseNumber(p)
		case isGated(p.name):
			x, err = parseNumber(p)
			c.errors[p.name] = max(c.errors[p.name], x) // outputs may share an id
			if x < 0 {                                  // skipped
				delete(c.errors, p.name)
			}
		}
		if err != nil {
			return c, key, err
		}
	}
	return c, key, nil
}

func parseNumber(p property) (float64, error) {
	x, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(p.value), "-nan", "nan", 1), 64)
	if err != nil {
		return 0, fmt.Errorf("%.60s is %.40q, which is not a number", p.name, p.value)
	}
	return x, nil
}

// isGated reports whether a property is an error of which more is worse. That leaves out DIFF4, which is best at one half.
func isGated(name string) bool {
	at := strings.LastIndex(name, errorInfix)
	if at < 0 {
		return false
	}
	formula, err := judge.ParseFormula(strings.ToUpper(strings.TrimSuffix(name[at+len(errorInfix):], "_imag")))
	return err == nil && formula != judge.Diff4
}

func baseName(file string) string { return path.Base(filepath.ToSlash(file)) }

// trailOf spells a path backwards, so that those which end alike sort together. It marks the start as two more separators.
func trailOf(file string) string {
	trail := []byte("\x00/" + filepath.ToSlash(file))
	slices.Reverse(trail)
	return string(trail)
}

// find returns the namesake whose path ends most like the given one, unless two are level.
func (e earlier) find(op, file string) (found *earlierCase) {
	namesakes, trail, best := e[caseKey{op, baseName(file)}], trailOf(file), -1
	at, _ := slices.BinarySearchFunc(namesakes, trail, func(c earlierCase, trail string) int { return strings.Compare(c.trail, trail) })
	for i := max(at-2, 0); i < min(at+2, len(namesakes)); i++ { // the best two are among these
		switch n := commonFolders(namesakes[i].trail, trail); {
		case n > best:
			found, best = &namesakes[i], n
		case n == best:
			found = nil
		}
	}
	return found
}

// commonFolders counts the separators in the common start of two trails.
func commonFolders(a, b string) (n int) {
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == '/' || a[i] == 0 {
			n++
		}
	}
	return n
}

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
type earlier map[[2]string][]earlierCase

type earlierCase struct {
	path         string
	microseconds float64
	errors       map[string]float64
}

// IsJSON reports whether a gate reads a file as our JSON, and not as GoogleTest's XML.
func IsJSON(file string) bool { return strings.EqualFold(filepath.Ext(file), ".json") }

func readEarlier(file string) (earlier, error) {
	e := earlier{}
	if !IsJSON(file) {
		return e, readFile(file, e.decodeXML)
	}
	for c, err := range (&stored{path: file}).cases() {
		if err == nil {
			err = e.add(properties(c.Result))
		}
		if err != nil {
			return nil, err
		}
	}
	return e, nil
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
	c, op, err := parseProperties(list)
	if key := keyOf(op, c.path); err == nil && c.path != "" {
		e[key] = append(e[key], c)
	}
	return err
}

func parseProperties(list []property) (c earlierCase, op string, err error) {
	c.errors = map[string]float64{}
	for _, p := range list {
		var x float64
		switch {
		case p.name == "op_name":
			op = p.value
		case p.name == "case_path":
			c.path = p.value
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
			return c, op, err
		}
	}
	return c, op, nil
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

func keyOf(op, file string) [2]string { return [2]string{op, path.Base(filepath.ToSlash(file))} }

// find returns the namesake whose path ends most like the given one, unless two different ones are level.
func (e earlier) find(op, file string) (found *earlierCase) {
	candidates, best, level := e[keyOf(op, file)], -1, false
	for i, c := range candidates {
		switch n := commonFolders(c.path, file); {
		case n > best:
			found, best, level = &candidates[i], n, false
		case n == best && c.path != found.path:
			level = true
		}
	}
	if level {
		return nil
	}
	return found
}

// commonFolders counts the separators in the common end of two paths, with one for the start of each.
func commonFolders(a, b string) (n int) {
	a, b = "\x00/"+a, "\x00/"+b
	for i := 1; i <= min(len(a), len(b)) && a[len(a)-i] == b[len(b)-i]; i++ {
		if c := a[len(a)-i]; c == '/' || c == filepath.Separator || c == 0 {
			n++
		}
	}
	return n
}

package report

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"strings"
)

// xmlDialect puts each property on a line of its own, as mluop_gtest's gates need.
type xmlDialect struct{}

func (xmlDialect) begin(header []property, all counts) string {
	return xml.Header + `<testsuites name="AllTests"` + all.xml() + attributes(header...) + ">\n"
}

func (xmlDialect) beginSuite(name string, c counts, _ bool) string {
	return "  <testsuite" + attributes(property{"name", name}) + c.xml() + ">\n"
}

func (xmlDialect) test(c *testCase, _ bool) string {
	const usualSize = 2 << 10
	var out strings.Builder
	out.Grow(usualSize)
	status := "run"
	if c.skipped != "" {
		status = "notrun"
	}
	out.WriteString("    <testcase" + attributes(
		property{"name", c.name}, property{"value_param", c.path}, property{"status", status},
		property{"time", fmt.Sprintf("%.6f", c.seconds)}, property{"classname", c.suite}) + ">\n")
	if c.failure != "" {
		out.WriteString("      <failure" + attributes(property{"message", c.summary}, property{"type", ""}) + ">" + escapeXML(c.failure) + "</failure>\n")
	}
	if c.skipped != "" {
		out.WriteString("      <skipped" + attributes(property{"message", c.skipped}) + "/>\n")
	}
	out.WriteString("      <properties>\n")
	for _, p := range c.properties {
		for _, part := range [...]string{`        <property name="`, escapeXML(p.name), `" value="`, escapeXML(p.value), "\"/>\n"} {
			out.WriteString(part)
		}
	}
	out.WriteString("      </properties>\n    </testcase>\n")
	return out.String()
}

func (xmlDialect) endSuite() string { return "  </testsuite>\n" }
func (xmlDialect) end() string      { return "</testsuites>\n" }

func (c counts) xml() string {
	return fmt.Sprintf(` tests="%d" failures="%d" disabled="0" skipped="%d" errors="0" time="%.3f"`, c.tests, c.failures, c.skipped, c.seconds)
}

func attributes(list ...property) (text string) {
	for _, p := range list {
		text += " " + p.name + `="` + escapeXML(p.value) + `"`
	}
	return text
}

// isPlain reports whether text is the same in XML and in a JSON string.
func isPlain(text string) bool {
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\'' || c == '&' || c == '<' || c == '>' || c == '\\' {
			return false
		}
	}
	return true
}

func escapeXML(text string) string {
	if isPlain(text) {
		return text
	}
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a Builder cannot fail
	return out.String()
}

// jsonDialect has the same tree, with the properties as members of each test.
type jsonDialect struct{}

func (jsonDialect) begin(header []property, all counts) string {
	return `{"name":"AllTests"` + all.json() + members(header...) + `,"testsuites":[`
}

func (jsonDialect) beginSuite(name string, c counts, first bool) string {
	return separator(first) + `{"name":` + quoteJSON(name) + c.json() + `,"testsuite":[`
}

func (jsonDialect) test(c *testCase, first bool) string {
	status, verdict := "RUN", ""
	if c.failure != "" {
		verdict = `,"failures":[{"failure":` + quoteJSON(c.failure) + `,"type":""}]`
	}
	if c.skipped != "" {
		status, verdict = "NOTRUN", `,"skipped":[{"message":`+quoteJSON(c.skipped)+`}]`
	}
	return separator(first) + `{"name":` + quoteJSON(c.name) + members(
		property{"value_param", c.path}, property{"status", status},
		property{"time", fmt.Sprintf("%.6fs", c.seconds)}, property{"classname", c.suite}) + members(c.properties...) + verdict + "}"
}

func (jsonDialect) endSuite() string { return "\n]}" }
func (jsonDialect) end() string      { return "\n]}\n" }

func (c counts) json() string {
	return fmt.Sprintf(`,"tests":%d,"failures":%d,"disabled":0,"errors":0,"time":"%.3fs"`, c.tests, c.failures, c.seconds)
}

func separator(first bool) string {
	if first {
		return "\n"
	}
	return ",\n"
}

func members(list ...property) string {
	var out strings.Builder
	for _, p := range list {
		out.WriteString("," + quoteJSON(p.name) + ":" + quoteJSON(p.value))
	}
	return out.String()
}

func quoteJSON(text string) string {
	if isPlain(text) {
		return `"` + text + `"`
	}
	quoted, _ := json.Marshal(text) // any string can be
	return string(quoted)
}

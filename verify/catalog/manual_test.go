package catalog

import (
	"flag"
	"os"
	"strings"
	"testing"
	"text/template"
)

var update = flag.Bool("update", false, "rewrite docs/operators.md")

const manual = `<!-- Generated from verify/catalog by: go test ./verify/catalog -update -->

# Operators

Tensors bind by position, and those in brackets are optional. Any strides are valid. Half types are computed in float32 or better, and rounded once.
Parameters that a contract does not mention are hints to a device, and change no result. ~opkiln ops NAME~ prints the same facts.

| Operator | Package | Summary |
|---|---|---|
{{range .}}| [~{{.Name}}~](#{{.Name}}) | ~ops/{{.Family}}~ | {{.Summary}} |
{{end}}{{range .}}
## {{.Name}}

~~~text
{{.Contract}}
~~~

| | Tensor | Shape |
|---|---|---|
{{range .Inputs}}| in | ~{{.Label}}~ | {{.Shape}} |
{{end}}{{range .Outputs}}| out | ~{{.Label}}~ | {{.Shape}} |
{{end}}{{if .Fields}}
| ~{{.Params}}~ | Type | Default |
|---|---|---|
{{range .Fields}}| ~{{.Name}}~ | {{or (join .Values) .Type}} | {{.Default}} |
{{end}}{{end}}
Dtypes: {{join .DTypes}}. Default criteria: {{join .Criteria}}.
{{end}}`

func TestManualIsCurrent(t *testing.T) {
	const path = "../../docs/operators.md"
	var ops []Description
	for _, op := range All() {
		ops = append(ops, op.Describe())
	}
	page := template.New("").Funcs(template.FuncMap{"join": func(words []string) string { return strings.Join(words, ", ") }})
	var want strings.Builder
	if err := template.Must(page.Parse(strings.ReplaceAll(manual, "~", "`"))).Execute(&want, ops); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(path, []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || strings.ReplaceAll(string(got), "\r", "") != want.String() {
		t.Errorf("%s is stale (%v); run: go test ./verify/catalog -update", path, err)
	}
}

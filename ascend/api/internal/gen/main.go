// Gen writes the Go types that package table describes. Its argument is the directory of package ascend.
package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"text/template"

	"github.com/opkiln/opkiln/ascend/api/table"
)

//go:embed files.tmpl
var source string

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"valueType": valueType, "plainType": plainType, "decode": decode, "literal": literal, "comment": comment,
}).Parse(source))

// files are the outputs, relative to package ascend. Each has a template of its name.
var files = []string{"api/zenums.go", "api/zparams.go", "api/plain/zplain.go", "zapi.go"}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gen DIRECTORY")
	}
	for _, name := range files {
		text, err := generate(name)
		if err == nil {
			err = os.WriteFile(filepath.Join(os.Args[1], name), text, 0o644)
		}
		if err != nil {
			log.Fatalf("%s: %v", name, err)
		}
	}
}

func generate(name string) ([]byte, error) {
	var types struct{ Enums, Structs []*table.Type }
	for _, t := range table.All() {
		switch t.Kind {
		case table.Enum:
			types.Enums = append(types.Enums, t)
		case table.Struct, table.Aggregate:
			types.Structs = append(types.Structs, t)
		}
	}
	var b bytes.Buffer
	fmt.Fprint(&b, "// Code generated from ascend/api/table. DO NOT EDIT.\n\n")
	if err := templates.ExecuteTemplate(&b, name, types); err != nil {
		return nil, err
	}
	return format.Source(b.Bytes())
}

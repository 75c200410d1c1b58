// Typesdoc writes the manual's page on the API types, from the tables of types and calls. Its argument is the page's path.
package main

import (
	"bytes"
	_ "embed"
	"log"
	"os"
	"text/template"
)

//go:embed page.tmpl
var source string

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: typesdoc FILE")
	}
	text, err := page()
	if err == nil {
		err = os.WriteFile(os.Args[1], text, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func page() ([]byte, error) {
	var groups struct{ InDialect, Others []row }
	for _, r := range rows() {
		if r.Mnemonic != "" {
			groups.InDialect = append(groups.InDialect, r)
		} else {
			groups.Others = append(groups.Others, r)
		}
	}
	var text bytes.Buffer
	err := template.Must(template.New("").Parse(source)).Execute(&text, groups)
	return text.Bytes(), err
}

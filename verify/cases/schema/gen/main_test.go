package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/reflect/protoreflect"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generate("..")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if got, _ := os.ReadFile(filepath.Join("..", file.GetName())); string(got) != file.GetContent() {
			t.Errorf("%s is stale: run go generate", file.GetName())
		}
	}
}

// facts lists everything about the files that shows on the wire or in text.
func facts(files ...protoreflect.FileDescriptor) map[string]bool {
	all := map[string]bool{}
	for _, file := range files {
		for i := range file.Enums().Len() {
			enum := file.Enums().Get(i)
			for j := range enum.Values().Len() {
				value := enum.Values().Get(j)
				all[fmt.Sprintln(enum.FullName(), value.Name(), value.Number())] = true
			}
		}
		for i := range file.Messages().Len() {
			message := file.Messages().Get(i)
			for j := range message.ExtensionRanges().Len() {
				all[fmt.Sprintln(message.FullName(), "extensions", message.ExtensionRanges().Get(j))] = true
			}
			for j := range message.Fields().Len() {
				f := message.Fields().Get(j)
				all[fmt.Sprintln(f.FullName(), f.Number(), f.Cardinality(), typeName(f), f.IsPacked(), f.HasDefault(), f.Default())] = true
			}
		}
	}
	return all
}

func typeName(f protoreflect.FieldDescriptor) any {
	switch {
	case f.Message() != nil:
		return f.Message().FullName()
	case f.Enum() != nil:
		return f.Enum().FullName()
	case f.Parent().Name() == "Shape" && f.Kind() == protoreflect.Int32Kind:
		return protoreflect.Int64Kind // MLU-OPS widened these; the encoding is the same
	}
	return f.Kind()
}

func TestSchemaCoversMLUOPS(t *testing.T) {
	text, err := os.ReadFile("../../../../../shared/seeds/mlu_op_test.proto.txt")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the MLU-OPS schema is not beside the checkout")
	} else if err != nil {
		t.Fatal(err)
	}
	_, source, _ := strings.Cut(string(text), "\n") // the first line is a title
	compiler := protocompile.Compiler{Resolver: &protocompile.SourceResolver{
		Accessor: protocompile.SourceAccessorFromMap(map[string]string{"theirs": source}),
	}}
	theirs, err := compiler.Compile(t.Context(), "theirs")
	if err != nil {
		t.Fatal(err)
	}
	files, err := compile("..")
	if err != nil {
		t.Fatal(err)
	}
	ours := facts(files...)
	for fact := range facts(theirs[0]) {
		if !ours[fact] {
			t.Errorf("not in our schema: %s", fact)
		}
	}
}

package main

import (
	"bytes"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestEachObjectIsFoundOnceAndDrawn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "boxes.png")
	if err := run(io.Discard, path); err != nil {
		t.Fatal(err)
	}
	encoded, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(encoded))
	if err != nil {
		t.Fatal(err)
	}
	found, err := detect(network(), image.Pt(width, height))
	if err != nil || len(found) != len(street) {
		t.Fatalf("found %v, want %d objects: %v", found, len(street), err)
	}
	for _, object := range street {
		const slack = 5 // pixels
		i := slices.IndexFunc(found, func(d detection) bool {
			return d.class == object.class && d.box.In(object.box.Inset(-slack)) && object.box.Inset(slack).In(d.box)
		})
		if i < 0 {
			t.Fatalf("%v is not among %v", object, found)
		}
		if corner := found[i].box.Min; picture.At(corner.X, corner.Y) != colours[object.class] {
			t.Errorf("%v has no outline", found[i])
		}
	}
}

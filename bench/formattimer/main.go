// Formattimer is opkiln's side of bench/formats.py. It reads a job from standard input, and
// prints the times of the conversion and of a plain copy, and a checksum of the result.
package main

import (
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"log"
	"math"
	"os"
	"runtime"
	"time"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/layout"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

type job struct {
	Path, DType    string // of the raw input, which may be followed by more
	Shape, Result  []int
	From, To, Cast string // two layouts, or a dtype
	Rounds         int
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	var j job
	check(json.NewDecoder(os.Stdin).Decode(&j))
	cx := new(compute.Context)
	src := must(tensor.New(must(tensor.ParseDType(j.DType)), j.Shape...))
	file := must(os.Open(j.Path))
	_, err := io.ReadFull(file, src.Bytes())
	check(errors.Join(err, file.Close()))
	dst, convert := j.prepare(cx, src)
	check(convert()) // maps the destination

	// The copy reads and writes as many bytes in all as the conversion does.
	size := (len(src.Bytes()) + len(dst.Bytes())) / 2
	from, to := memory.Alloc(size), memory.Alloc(size)
	copy(from[copy(from, src.Bytes()):], dst.Bytes()) // memory that was never written is one page of zeros
	copy(to, from)
	report := map[string]any{}
	for name, threads := range map[string]int{"one": 1, "all": runtime.GOMAXPROCS(0)} {
		cx.Threads = threads
		plainCopy := func() error {
			return work.Ranges(cx, size, work.Chunks(size, threads), func(lo, hi int) { copy(to[lo:hi], from[lo:]) })
		}
		ours, copies := math.Inf(1), math.Inf(1)
		for range j.Rounds {
			ours, copies = min(ours, milliseconds(convert)), min(copies, milliseconds(plainCopy))
		}
		report[name] = map[string]float64{"ms": ours, "copy_ms": copies}
	}
	report["crc32"] = crc32.ChecksumIEEE(dst.Bytes())
	check(json.NewEncoder(os.Stdout).Encode(report))
}

func (j *job) prepare(cx *compute.Context, src *tensor.Tensor) (dst *tensor.Tensor, convert func() error) {
	if j.Cast != "" {
		dst = must(tensor.New(must(tensor.ParseDType(j.Cast)), j.Result...))
		return dst, func() error { return tensor.Cast(cx, dst, src, numfmt.Rounding{}) }
	}
	dst = must(tensor.New(src.DType(), j.Result...))
	c := layout.Conversion{From: must(layout.Parse(j.From)), To: must(layout.Parse(j.To))}
	return dst, func() error {
		_, err := layout.Transform(cx, dst, src, c)
		return err
	}
}

func milliseconds(call func() error) float64 {
	start := time.Now()
	check(call())
	return 1e3 * time.Since(start).Seconds()
}

package cases_test

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases"
)

const benchValues = 1 << 21

// largeCase returns a case with one input of normally distributed numbers, spelled as form says.
func largeCase(form string) []byte {
	dtype, values, random := "FLOAT", new(strings.Builder), rand.New(rand.NewPCG(1, 2))
	for i := range benchValues {
		switch x := float32(random.NormFloat64()); {
		case form == "value_f":
			fmt.Fprintf(values, "  value_f: %v\n", x)
		case form == "value_h":
			fmt.Fprintf(values, "  value_h: \"%x\"\n", math.Float32bits(x))
		case form == "value_i":
			fmt.Fprintf(values, "  value_i: %d\n", int32(math.Float32bits(x)))
		case form == "half":
			dtype = "HALF"
			fmt.Fprintf(values, "  value_i: %d\n", numfmt.ToFloat16(float64(x)))
		case i == 0:
			fmt.Fprintf(values, "value_f: [%v", x)
		default:
			fmt.Fprintf(values, ", %v", x)
		}
	}
	if form == "list" {
		values.WriteByte(']')
	}
	return []byte("op_name: 'op' " + tensorText("input", dtype, fmt.Sprint("dims: ", benchValues), values.String()))
}

// readAndLoad times all that it takes to get from a file to a tensor. B/op includes the tensor.
func readAndLoad(b *testing.B, name string, data []byte) {
	path := writeFile(b, b.TempDir(), name, data)
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	size := 0
	for b.Loop() {
		c, err := cases.Read(path, cases.Options{})
		check(b, err)
		size = c.Inputs[0].SpanBytes()
		_, err = c.Inputs[0].Load(nil, memory.Alloc(size), numfmt.FitNone)
		check(b, err)
	}
	b.ReportMetric(float64(size), "tensor-B")
}

func BenchmarkLarge(b *testing.B) {
	for _, form := range []string{"value_f", "list", "value_h", "value_i", "half"} {
		b.Run(form, func(b *testing.B) {
			text := largeCase(form)
			c, err := cases.Parse("c.prototxt", text, cases.Options{})
			check(b, err)
			b.Run("text", func(b *testing.B) { readAndLoad(b, "c.prototxt", text) })
			b.Run("binary", func(b *testing.B) { readAndLoad(b, "c.pb", encode(b, c, cases.Binary)) })
			b.Run("prototext", func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				b.ReportAllocs()
				for b.Loop() {
					_, err := unmarshal(text, cases.Text)
					check(b, err)
				}
			})
			b.Run("write binary", func(b *testing.B) {
				c := reencode(b, c, cases.Binary)
				b.SetBytes(int64(len(encode(b, c, cases.Binary))))
				for b.Loop() {
					check(b, c.Encode(io.Discard, cases.Binary))
				}
			})
			b.Run("write", func(b *testing.B) {
				c := reencode(b, c, cases.Binary)
				b.SetBytes(int64(len(encode(b, c, cases.Text))))
				for b.Loop() {
					check(b, c.Encode(io.Discard, cases.Text))
				}
			})
		})
	}
}

func BenchmarkSmall(b *testing.B) {
	data, err := os.ReadFile("../../testdata/golden/array/concat/f32_axis1.pb")
	check(b, err)
	c, err := cases.Parse("c.pb", data, cases.Options{})
	check(b, err)
	b.Run("binary", func(b *testing.B) { readAndLoad(b, "c.pb", data) })
	b.Run("text", func(b *testing.B) { readAndLoad(b, "c.prototxt", encode(b, c, cases.Text)) })
}

func BenchmarkDraw(b *testing.B) {
	for _, kind := range [][2]string{{"FLOAT", "UNIFORM"}, {"HALF", "UNIFORM"}, {"INT32", "UNIFORM"}, {"INT8", "UNIFORM"}, {"FLOAT", "GAUSSIAN"}} {
		b.Run(kind[0]+"/"+kind[1], func(b *testing.B) {
			in := parse(b, tensorText("input", kind[0], fmt.Sprint("dims: ", benchValues), "random_data { distribution: "+kind[1]+" }")).Inputs[0]
			buffer := memory.Alloc(in.SpanBytes())
			for b.Loop() {
				_, err := in.Load(nil, buffer, numfmt.FitNone)
				check(b, err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/benchValues, "ns/value")
		})
	}
}

package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensorfile"
)

// slabBytes is the most of a plain tensor that is read or cast at a time.
const slabBytes = 32 << 20

// output streams the result. Only a tensor that takes a new layout is held whole, and then once.
func (c *conversion) output(ctx context.Context) tensorfile.Output {
	cx := &compute.Context{Cancel: ctx}
	return tensorfile.Output{Name: c.entry.Name, DType: c.dtype, Shape: c.elements(), Fill: func(w io.Writer) error {
		if c.pack == nil {
			return c.writePlain(cx, w)
		}
		if !memory.Fits(c.pack.PlainBytes()) {
			return fmt.Errorf("a new layout needs all %d bytes of %.200q in memory, more than this machine has", c.pack.PlainBytes(), c.entry.Name)
		}
		plain := bytes.NewBuffer(memory.Alloc(c.pack.PlainBytes())[:0])
		if err := c.writePlain(cx, plain); err != nil {
			return err
		}
		return c.pack.PackTo(cx, w, plain.Bytes())
	}}
}

// writePlain unpacks and casts the tensor, slab by slab.
func (c *conversion) writePlain(cx *compute.Context, w io.Writer) (err error) {
	r, err := c.entry.Open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	from, to, shape, total := bitsOf(c.entry.DType), bitsOf(c.dtype), c.plain, strided.Count(c.plain)
	limit := min(total, slabBytes*8/max(from, to))
	if c.unpack == nil {
		shape = []int{total}
	} else if min(from, to) == 4 && total > limit && shape[len(shape)-1]%2 == 1 {
		limit = total // a slab could end in the middle of a byte
	}
	in := memory.Alloc((limit + 1) * from / 8)
	out := in
	if c.casts() {
		out = memory.Alloc((limit + 1) * to / 8)
	}
	for done := 0; done < total && err == nil; {
		origin, size := strided.Run(shape, done, limit)
		n := strided.Count(size[:len(shape)])
		if slab := in[:(n*from+7)/8]; c.unpack != nil {
			err = c.unpack.ReadBox(cx, slab, r, origin[:len(shape)], size[:len(shape)])
		} else {
			_, err = io.ReadFull(io.NewSectionReader(r, int64(done*from/8), int64(len(slab))), slab)
		}
		if err == nil && c.casts() {
			err = c.castSlab(cx, out, in, n)
		}
		if err == nil {
			_, err = w.Write(out[:(n*to+7)/8])
		}
		done, err = done+n, errors.Join(err, cx.Err())
	}
	return err
}

// castSlab casts n numbers. Both buffers have room for one more, which completes a pair.
func (c *conversion) castSlab(cx *compute.Context, out, in []byte, n int) error {
	from, to := bitsOf(c.entry.DType), bitsOf(c.dtype)
	if min(from, to) == 4 && n%2 == 1 {
		clear(in[(n*from+7)/8:])
		n++
	}
	src, errSrc := tensor.FromBytes(c.entry.DType, in, []int{n * from / 8 / c.entry.DType.Size()}, nil)
	dst, errDst := tensor.FromBytes(c.dtype, out, []int{n * to / 8 / c.dtype.Size()}, nil)
	if err := errors.Join(errSrc, errDst); err != nil {
		return err
	}
	return tensor.Cast(cx, dst, src, c.rounding)
}

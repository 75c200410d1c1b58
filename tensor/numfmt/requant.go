package numfmt

import (
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
)

// A Requant is the conversion that Fixpipe, the enhanced DataCopy and CastDequant make:
//
//	y = float32(relu(x)) · scale            to F16, BF16 or F32, ties to even
//	clamp(rint(y), −256, 255) + offset      to S8 or U8, saturated as the word's sign says
//	relu(x) >> shift                        from S32 to S16, saturated
//
// Without Words it is an activation and a cast.
type Requant struct {
	To   Format // F32, F16, BF16, S32, S16, S8 or U8
	From Format // S32, S16, F32 or F16

	// Value i takes Words[i % len(Words)]: one word serves a tensor, or one each column.
	Words []ScaleWord

	Relu   ReluMode
	Slopes []float32 // one for ScalarRelu, one for each column for VectorRelu
	Clip   ClipReluMode
	Limit  float32 // for ClipRelu, the greatest result

	Overflow Overflow // of float results
}

// Check returns the error that Apply would.
func (q *Requant) Check() error {
	var reason string
	switch scaled := len(q.Words) > 0; {
	case !slices.Contains([]Format{S32, S16, F32, F16}, q.From):
		reason = "the source must be int32, int16, float32 or float16"
	case !slices.Contains([]Format{F32, F16, BF16, S32, S16, S8, U8}, q.To):
		reason = "the result must be float32, float16, bfloat16, int32, int16, int8 or uint8"
	case (q.To == S32 || q.To == S16) && (q.From != S32 || q.Relu > NormalRelu || q.Clip != NoClipRelu):
		reason = "int32 and int16 results come from int32, with no slope or clipping"
	case q.To == S32 && scaled:
		reason = "an int32 result is not scaled"
	case q.To.IsInteger() && q.To != S32 && !scaled:
		reason = "it needs a scale word"
	case q.Relu > VectorRelu || q.Clip > ClipRelu || q.Overflow > SaturateKeepNaN:
		reason = fmt.Sprintf("there is no %v with %v and overflow %d", q.Relu, q.Clip, q.Overflow)
	case q.Relu > NormalRelu && (!scaled || len(q.Slopes) == 0):
		reason = fmt.Sprintf("%v needs a scale word and a slope", q.Relu)
	case q.Relu == ScalarRelu && len(q.Slopes) > 1:
		reason = fmt.Sprintf("%v takes one slope, got %d", q.Relu, len(q.Slopes))
	case q.Clip == ClipRelu && (q.Relu != NormalRelu || !(q.Limit > 0 && q.Limit <= math.MaxFloat32)):
		reason = fmt.Sprintf("%v needs %v and a positive, finite limit", q.Clip, NormalRelu)
	default:
		return nil
	}
	return fmt.Errorf("numfmt: cannot requantise %v to %v: %s", q.From, q.To, reason)
}

// Apply converts as many values as both slices hold. The first is in column 0.
func (q *Requant) Apply(dst, src []byte) error {
	if err := q.Check(); err != nil {
		return err
	}
	n := min(q.To.Count(len(dst)), q.From.Count(len(src)))
	frame := scratch.Open(nil)
	defer frame.Close()
	buffer, codes := scratch.Take[byte](&frame, F32.Size(relay)), scratch.Take[int16](&frame, relay)
	preShifts := q.From == S32 && slices.ContainsFunc(q.Words, ScaleWord.PreShifts)
	for at := 0; at < n; at += relay {
		count := min(relay, n-at)
		out, in, work := dst[q.To.Size(at):], src[q.From.Size(at):], buffer[:F32.Size(count)]
		if preShifts || q.To == S16 || q.To == S32 {
			q.shift(memory.Cast[int32](work), memory.Cast[int32](in), at)
			in = work
		}
		if q.To == S16 || q.To == S32 {
			cast(out, q.To, in, S32, Rounding{})
			continue
		}
		cast(work, F32, in, q.From, Rounding{})
		q.scale(memory.Cast[float32](work), at)
		if q.To.IsInteger() {
			cast(memory.Cast[byte](codes), S16, work, F32, Rounding{})
			q.offset(out, codes[:count], at)
		} else {
			cast(out, q.To, work, F32, Rounding{Overflow: q.Overflow})
		}
	}
	return nil
}

// A cycle hands out parameters column by column.
type cycle[T any] struct {
	all  []T
	next int
}

func cycleFrom[T any](all []T, at int) cycle[T] { return cycle[T]{all, at % max(len(all), 1)} }

func (c *cycle[T]) take() T {
	if c.next == len(c.all) {
		c.next = 0
	}
	c.next++
	return c.all[c.next-1]
}

// shift does what is done to int32 values while they are integers.
func (q *Requant) shift(dst, src []int32, at int) {
	words := cycleFrom(q.Words, at)
	for i, x := range src[:len(dst)] {
		if q.Relu == NormalRelu {
			x = max(x, 0)
		}
		if q.To != S32 {
			if w := words.take(); q.To == S16 || w.PreShifts() {
				x = min(max(x>>w.Shift(), math.MinInt16), math.MaxInt16)
			}
		}
		dst[i] = x
	}
}

func (q *Requant) scale(values []float32, at int) {
	if q.Relu == NormalRelu {
		for i, x := range values {
			values[i] = max(x, 0)
		}
	}
	switch words, slopes := cycleFrom(q.Words, at), cycleFrom(q.Slopes, at); {
	case q.Relu > NormalRelu:
		for i, x := range values {
			scale, slope := words.take().Scale(), slopes.take()
			if x < 0 {
				scale *= slope
			}
			values[i] = x * scale
		}
	case len(q.Words) > 0:
		for i := range values {
			values[i] *= words.take().Scale()
		}
	}
	if q.Clip == ClipRelu && !q.To.IsInteger() {
		for i, y := range values {
			values[i] = min(y, q.Limit)
		}
	}
}

func (q *Requant) offset(dst []byte, codes []int16, at int) {
	words, limit := cycleFrom(q.Words, at), math.MaxUint8
	if q.Clip == ClipRelu {
		limit = int(min(q.Limit, math.MaxUint8))
	}
	for i, code := range codes {
		w, least := words.take(), 0
		if w.Signed() {
			least = math.MinInt8
		}
		y := min(max(int(code), -256), 255) + w.Offset()
		dst[i] = byte(min(max(y, least), least+math.MaxUint8, limit))
	}
}

// Requant returns the conversion that s stands for. It takes one parameter, or Lanes of them for the
// V forms: a half in the low 16 bits for Deq and VDeq, else a word. DeqNone takes none.
func (s DeqScale) Requant(to, from Format, parameters ...ScaleWord) (Requant, error) {
	q := Requant{To: to, From: from, Words: slices.Clone(parameters)}
	var fits bool
	switch s {
	case DeqNone:
		fits = to == from || (from == F32 && to == F16)
	case Deq, VDeq:
		fits = to == F16 && (from == S32 || (from == F16 && s == Deq))
		for i, half := range parameters {
			q.Words[i] = NewScaleWord(Float16(half).Float32(), 0, false)
		}
	case Deq8, VDeq8:
		fits = from == S32 && (to == S8 || to == U8)
	case Deq16, VDeq16:
		fits = from == S32 && (to == F16 || to == S16)
	}
	if !fits {
		return Requant{}, fmt.Errorf("numfmt: %v does not convert %v to %v", s, from, to)
	}
	if want := [...]int{0, 1, Lanes, 1, Lanes, 1, Lanes}[s]; len(parameters) != want {
		return Requant{}, fmt.Errorf("numfmt: %v takes %d parameters, got %d", s, want, len(parameters))
	}
	for lane, w := range q.Words {
		if w.Relu() != q.Words[0].Relu() {
			return Requant{}, fmt.Errorf("numfmt: %v: lanes 0 and %d disagree on the ReLU bit", s, lane)
		}
		if w.Relu() {
			q.Relu = NormalRelu
		}
	}
	return q, q.Check()
}

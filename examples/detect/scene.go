package main

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/opkiln/opkiln/tensor"
)

const width, height = 640, 384

// street lists the objects of a made-up scene, from back to front.
var street = []detection{
	{2, 0.7, image.Rect(552, 84, 592, 124)},
	{0, 0.85, image.Rect(250, 196, 370, 252)},
	{0, 0.95, image.Rect(60, 240, 260, 330)},
	{0, 0.9, image.Rect(400, 230, 560, 304)},
	{1, 0.8, image.Rect(310, 226, 350, 340)},
	{1, 0.6, image.Rect(540, 240, 584, 360)},
}

// photograph paints the street in a few blocks of colour.
func photograph() *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	fill(picture, picture.Bounds(), color.RGBA{150, 180, 210, 255})
	fill(picture, image.Rect(0, 210, width, height), color.Gray{95})
	for i, object := range street {
		part := func(left, top, right, bottom int, c color.Color) { // in tenths of the object
			r := object.box
			fill(picture, image.Rect(left*r.Dx()/10, top*r.Dy()/10, right*r.Dx()/10, bottom*r.Dy()/10).Add(r.Min), c)
		}
		paint, dark := color.RGBA{uint8(200 - 35*i), 50, uint8(40 + 35*i), 255}, color.Gray{25}
		switch classes[object.class] {
		case "car":
			part(2, 0, 7, 4, color.RGBA{205, 225, 240, 255})
			part(0, 4, 10, 8, paint)
			part(1, 7, 3, 10, dark)
			part(7, 7, 9, 10, dark)
		case "person":
			part(3, 0, 7, 2, color.RGBA{200, 150, 120, 255})
			part(0, 2, 10, 6, paint)
			part(2, 6, 4, 10, dark)
			part(6, 6, 8, 10, dark)
		default:
			part(4, 10, 6, 33, dark)
			part(0, 0, 10, 10, paint)
		}
	}
	return picture
}

// network answers as a trained one does: every anchor of the cells around an object's centre proposes
// a box for it, each a little off, and the further off with the lower score.
func network() *tensor.Tensor {
	const columns, rows = width / stride, height / stride
	channels, random := 5+len(classes), rand.New(rand.NewPCG(1, 2))
	head := slices.Repeat([]float32{-8}, len(anchors)/2*channels*rows*columns)
	logit := func(p float64) float64 { return math.Log(p / (1 - p)) }
	for _, object := range street {
		centre, size := object.box.Min.Add(object.box.Max).Div(2), object.box.Size()
		for i := range 9 * len(anchors) / 2 {
			anchor, column, row := i/9, centre.X/stride+i%3-1, centre.Y/stride+i/3%3-1
			x, y := float64(centre.X)/stride-float64(column), float64(centre.Y)/stride-float64(row)
			shiftX, shiftY, growth := min(max(x, 0.01), 0.99), min(max(y, 0.01), 0.99), 0.1*random.Float64()-0.05
			miss := math.Abs(x-shiftX)*stride/float64(size.X) + math.Abs(y-shiftY)*stride/float64(size.Y) + math.Abs(growth)
			set := func(channel int, v float64) { head[((anchor*channels+channel)*rows+row)*columns+column] = float32(v) }
			set(0, logit(shiftX))
			set(1, logit(shiftY))
			set(2, math.Log(float64(size.X)/float64(anchors[2*anchor]))+growth)
			set(3, math.Log(float64(size.Y)/float64(anchors[2*anchor+1]))+growth)
			set(4, logit(float64(object.score)*math.Exp(-5*miss)))
			set(5+object.class, 5)
		}
	}
	return tensor.Must(tensor.Of(head, 1, len(anchors)/2*channels, rows, columns))
}

// Lidar takes a scan through the first steps of a SECOND detector: points to voxels, a submanifold
// convolution, and a strided one. The weights are random; a real model would load its own.
//
//	go run ./examples/lidar [SCAN.bin]
//
// A scan is in KITTI's format: rows of x, y, z and reflectance, as little-endian float32. Without
// a file, the program makes one up.
package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/tensor"
)

const channels = 4 // of a point

var (
	voxelParams = points.VoxelizeParams{
		Size: [3]float64{0.05, 0.05, 0.1}, Min: [3]float64{0, -40, -3}, Max: [3]float64{70.4, 40, 1},
		MaxPoints: 5, MaxVoxels: 40000,
	}
	grid = [3]int{40, 1600, 1408} // the cells of voxelParams, as (z, y, x)
)

func main() {
	log.SetFlags(0)
	scan, err := loadScan(os.Args[1:])
	if err == nil {
		err = run(os.Stdout, scan)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, scan []float32) error {
	sites, features, err := voxelMeans(scan)
	if err != nil {
		return err
	}
	report := fmt.Sprintf("%d points in %d voxels\n", len(scan)/channels, sites.Shape()[0])

	random := rand.New(rand.NewPCG(1, 1))
	for _, layer := range []struct{ channels, stride int }{{16, 1}, {32, 2}} {
		// Layers that share their sites and geometry can share one rulebook too.
		book, err := points.IndicePairs(nil, points.Rulebook{}, sites, points.IndicePairsParams{
			Batch: 1, Input: grid, Filter: [3]int{3, 3, 3}, Pad: [3]int{1, 1, 1},
			Stride: [3]int{layer.stride, layer.stride, layer.stride}, Submanifold: layer.stride == 1,
		})
		if err != nil {
			return err
		}
		filter := tensor.Must(tensor.New(tensor.Float32, 3, 3, 3, features.Shape()[1], layer.channels))
		weights := tensor.Data[float32](filter)
		for i := range weights {
			weights[i] = random.Float32() - 0.5
		}
		if features, err = points.SparseConv(nil, nil, features, filter, book.Links); err != nil {
			return err
		}
		sites = book.Sites
		report += fmt.Sprintf("stride %d: %d sites of %d channels\n", layer.stride, features.Shape()[0], features.Shape()[1])
	}
	_, err = io.WriteString(out, report)
	return err
}

// voxelMeans returns the site (batch, z, y, x) of each voxel, and the mean of its points.
func voxelMeans(scan []float32) (sites, means *tensor.Tensor, err error) {
	voxels, err := points.Voxelize(nil, points.Voxels{}, tensor.Must(tensor.Of(scan, len(scan)/channels, channels)), voxelParams)
	if err != nil {
		return nil, nil, err
	}
	n := int(tensor.Data[int32](voxels.Len)[0])
	rows, cells := tensor.Data[float32](voxels.Points), tensor.Data[int32](voxels.Cells)
	siteRows, meanRows := make([]int32, n*4), make([]float32, n*channels)
	for v, count := range tensor.Data[int32](voxels.Counts)[:n] {
		copy(siteRows[v*4+1:], cells[v*3:][:3])
		for i, value := range rows[v*voxelParams.MaxPoints*channels:][:count*channels] {
			meanRows[v*channels+i%channels] += value / float32(count)
		}
	}
	return tensor.Must(tensor.Of(siteRows, n, 4)), tensor.Must(tensor.Of(meanRows, n, channels)), nil
}

func loadScan(args []string) ([]float32, error) {
	if len(args) == 0 {
		return flatRoad(), nil
	}
	data, err := os.ReadFile(args[0])
	if err != nil {
		return nil, err
	}
	if len(data)%(4*channels) != 0 {
		return nil, fmt.Errorf("%s: %d bytes are no whole number of %d-byte points", args[0], len(data), 4*channels)
	}
	scan := make([]float32, len(data)/4)
	_, err = binary.Decode(data, binary.LittleEndian, scan)
	return scan, err
}

// flatRoad is what 48 beams see ahead of a car on an empty plain.
func flatRoad() (scan []float32) {
	const height, beams, steps = 1.73, 48, 500
	for beam := range beams {
		distance := height / math.Tan(0.03+0.008*float64(beam))
		for step := range steps {
			sin, cos := math.Sincos((float64(step)/steps - 0.5) * math.Pi / 2)
			scan = append(scan, float32(distance*cos), float32(distance*sin), -height, 0.3)
		}
	}
	return scan
}

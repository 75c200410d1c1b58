package main

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/tensor"
)

func scanFile(t *testing.T, values ...float32) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scan.bin")
	data, err := binary.Append(nil, binary.LittleEndian, values)
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return []string{path}
}

func TestAScanGoesThroughBothLayers(t *testing.T) {
	// Two points share the cell (31, 801, 21), and one is behind the car.
	scan, err := loadScan(scanFile(t, 1.06, 0.06, 0.15, 1, 1.08, 0.08, 0.15, 0, -5, 0, 0, 1))
	if err != nil {
		t.Fatal(err)
	}
	sites, means, err := voxelMeans(scan)
	if err != nil {
		t.Fatal(err)
	}
	tensortest.Close(t, sites, []float64{0, 31, 801, 21}, 0)
	tensortest.Close(t, means, []float64{1.07, 0.07, 0.15, 0.5}, tensortest.Epsilon(tensor.Float32))

	var out strings.Builder // at stride 2, an odd coordinate reaches two outputs
	if err := run(&out, scan); err != nil || out.String() != "3 points in 1 voxels\nstride 1: 1 sites of 16 channels\nstride 2: 8 sites of 32 channels\n" {
		t.Errorf("got %q, %v", &out, err)
	}
}

func TestOtherScans(t *testing.T) {
	for want, args := range map[string][]string{"24000 points in": nil, "0 points in 0 voxels": scanFile(t)} {
		var out strings.Builder
		scan, err := loadScan(args)
		if err != nil || run(&out, scan) != nil || !strings.HasPrefix(out.String(), want) {
			t.Errorf("got %q, %v; want %q", &out, err, want)
		}
	}
	_, err := loadScan(scanFile(t, 1, 2, 3))
	tensortest.Refused(t, err, "scan.bin", "12 bytes")
}

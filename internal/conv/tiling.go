package conv

import (
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

var winogradKnobs = []knob{{"tiles", []int{48, 24, 96}}, {"depth", []int{128, 256}}}

// widestTask is the most output channels of a task, which bounds its memory.
const widestTask = 512

func declinesWinograd(p *Problem, k knobs) string {
	s := p.forward()
	for _, a := range s.axes[1:] {
		if a.taps.count != 3 || a.stride != 1 {
			return "needs 3 taps and a stride of 1 along the height and width"
		}
	}
	return declinesIndirect(p, k)
}

// A tileSize is the height and width of the outputs of one Winograd tile: 2 or 4.
type tileSize int

func (size tileSize) index() int     { return int(size)/2 - 1 }
func (size tileSize) positions() int { return int((size + 2) * (size + 2)) }

// tiles returns a pass whose pixels count the tiles of s, and whose taps are a tile's inputs.
// Under dilation, a tile's outputs lie that far apart, and tiles interleave.
func (size tileSize) tiles(s *pass) *pass {
	tiles := *s
	for i := 1; i < MaxRank; i++ {
		a := &tiles.axes[i]
		span := int(size) * a.dilation
		a.out, a.taps.count = a.out/span*a.dilation+min(a.dilation, a.out%span), int(size)+2
	}
	return &tiles
}

// A tiling is the geometry of a pass by Winograd's algorithm.
type tiling struct {
	size    tileSize
	tiles   pass
	outputs pass // whose input is the result, and whose taps are a tile's outputs
	depth   int  // of the sums
	panels  panels
	// A band is the panels that one call transforms back. Tasks take whole bands.
	panelsPerBand, bandsPerGroup int
}

func (m *machine) tiling(s *pass, size tileSize) tiling {
	t := tiling{size: size, tiles: *size.tiles(s), outputs: *s, depth: s.axes[0].taps.count * s.ci, panels: m.panels(s)}
	t.outputs.ci = s.co
	for i, a := range s.axes {
		t.outputs.axes[i] = axis{in: a.out, stride: 1, dilation: a.dilation, taps: series{count: int(size)}}
	}
	t.outputs.axes[0].taps.count = 1
	t.panelsPerBand = min(t.panels.perGroup, simd.WinogradWidth/t.panels.width)
	t.bandsPerGroup = work.Chunks(t.panels.perGroup, t.panelsPerBand)
	return t
}

// corner returns a tile's first output.
func (t *tiling) corner(tile pixel) pixel {
	first := func(i, dilation int) int { return i/dilation*dilation*int(t.size) + i%dilation }
	tile.h, tile.w = first(tile.h, t.tiles.axes[1].dilation), first(tile.w, t.tiles.axes[2].dilation)
	return tile
}

// units returns the strips of tiles, and the bands.
func (t *tiling) units() grid {
	return grid{work.Chunks(t.tiles.pixels(), simd.TileRows), t.tiles.groups * t.bandsPerGroup}
}

// most returns the most units of a task.
func (t *tiling) most(k knobs) grid {
	return grid{k[0] / simd.TileRows, widestTask / (t.panelsPerBand * t.panels.width)}
}

// positionSize returns the length of the transformed filter at one position of a tile.
func (t *tiling) positionSize() int { return t.tiles.groups * t.panels.padded * t.depth }

// slotSize returns the length of so many tiles' inputs or products at one position.
func (t *tiling) slotSize(tiles int) int {
	return work.Chunks(tiles*max(t.depth, min(t.panels.padded, widestTask)), t.panels.lanes) * t.panels.lanes
}

// needs allows for tiles that are computed again directly.
func (size tileSize) needs(m machine, p *Problem, s pass, k knobs) (shared, perThread int) {
	t := m.tiling(&s, size)
	shared, perThread = indirectNeeds(m, p, s, indirectDefaults)
	slots := (size.positions() + 1) * t.slotSize(min(k[0], t.tiles.pixels()))
	return shared + size.positions()*t.positionSize() + s.pixels(), max(perThread, max(slots, 9*s.ci*t.panels.width)+simd.WinogradSpare)
}

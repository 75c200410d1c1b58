// Package layout moves tensors between the memory formats of Ascend devices and
// plain ones, and says where each element lies.
//
// A Layout ties a plain tensor to its stored form. A Plan converts between any two
// formats, and Transform does so for a tensor in one call.
package layout

import (
	"fmt"
	"strings"
)

// A Format is an order of a tensor's elements in memory.
type Format uint8

// The formats up to DHCN have the values of Ascend C's TShapeType. Those with an H
// but no W are collapsed: their H stands for H·W, and T for C0.
const (
	Default Format = iota // row-major, with axes that have no names yet
	NHWC
	NC1HWC0
	NHC
	NCHT
	ND
	FractalNZ
	HNC
	HCNT
	NDHWC
	FractalZ3D
	NDHC
	DCHNT
	FractalZ
	NCDHW
	NDC1HWC0
	NCDH
	NDCHT
	NCHW
	NCH
	HWCN
	HCN
	CHNT
	DHWCN
	DHCN

	CHWN
	DHWNC
	ChannelLast
	FractalZZ
	C1HWNCoC0
	NC1HWC0C04
	FractalZC04
)

// A description is all that the package knows of a format.
//
// Its notation lists the stored dimensions, outermost first. A letter is an axis of the
// plain tensor, and a dot merges neighbours. X1 and X0 are the block that holds X and the
// place within it; the last such block is C0 long, and any other 16. "…" stands for the
// axes of ND that are not named, R and K for its last two, and P for H·W. G counts packs
// of groups, which lie along a diagonal.
type description struct {
	name     string
	plain    Format // the plain format that it is made from, unless another is named
	notation string
	matrix   string // the notation when it is made from ND, if that differs
}

var descriptions = [...]description{
	Default:     {name: "DEFAULT", plain: ND, notation: "…"},
	ND:          {name: "ND", plain: ND, notation: "…"},
	ChannelLast: {name: "ChannelLast", plain: ND, notation: "N … C"},

	NCHW:  {name: "NCHW", plain: NCHW, notation: "N C H W"},
	NHWC:  {name: "NHWC", plain: NCHW, notation: "N H W C"},
	HWCN:  {name: "HWCN", plain: NCHW, notation: "H W C N"},
	CHWN:  {name: "CHWN", plain: NCHW, notation: "C H W N"},
	NCDHW: {name: "NCDHW", plain: NCDHW, notation: "N C D H W"},
	NDHWC: {name: "NDHWC", plain: NCDHW, notation: "N D H W C"},
	DHWCN: {name: "DHWCN", plain: NCDHW, notation: "D H W C N"},
	DHWNC: {name: "DHWNC", plain: NCDHW, notation: "D H W N C"},

	NC1HWC0:     {name: "NC1HWC0", plain: NCHW, notation: "N C1 H W C0"},
	NC1HWC0C04:  {name: "NC1HWC0_C04", plain: NCHW, notation: "N C1 H W C0"},
	NDC1HWC0:    {name: "NDC1HWC0", plain: NCDHW, notation: "N D C1 H W C0"},
	FractalZ:    {name: "FRACTAL_Z", plain: NCHW, notation: "G.C1.H.W N1 N0 C0", matrix: "… R1 K1 K0 R0"},
	FractalZ3D:  {name: "FRACTAL_Z_3D", plain: NCDHW, notation: "D.C1.H.W N1 N0 C0"},
	FractalZC04: {name: "FRACTAL_Z_C04", plain: NCHW, notation: "P1 N1 N0 P0.C"},
	FractalNZ:   {name: "FRACTAL_NZ", plain: ND, notation: "… K1 R1 R0 K0"},
	FractalZZ:   {name: "FRACTAL_ZZ", plain: ND, notation: "… R1 K1 R0 K0"},
	C1HWNCoC0:   {name: "C1HWNCoC0", plain: NCHW, notation: "G H W N O C"},

	NCH:   {name: "NCH", plain: NCH, notation: "N C H.W"},
	NHC:   {name: "NHC", plain: NCH, notation: "N H.W C"},
	HNC:   {name: "HNC", plain: NCH, notation: "H.W N C"},
	HCN:   {name: "HCN", plain: NCH, notation: "H.W C N"},
	NCDH:  {name: "NCDH", plain: NCDH, notation: "N C D H.W"},
	NDHC:  {name: "NDHC", plain: NCDH, notation: "N D H.W C"},
	DHCN:  {name: "DHCN", plain: NCDH, notation: "D H.W C N"},
	NCHT:  {name: "NCHT", plain: NCH, notation: "N C1 H.W C0"},
	NDCHT: {name: "NDCHT", plain: NCDH, notation: "N D C1 H.W C0"},
	CHNT:  {name: "CHNT", plain: NCH, notation: "C1 H.W N1.N0 C0"},
	DCHNT: {name: "DCHNT", plain: NCDH, notation: "D C1 H.W N1.N0 C0"},
	HCNT:  {name: "HCNT", plain: HNC, notation: "H.W C1 N1.N0 C0"},
}

// aliases are the other names that MindSpore, CANN and Ascend C use, as fold leaves them.
var aliases = map[string]Format{
	"defaultformat": Default,
	"5hd":           NC1HWC0,
	"6hd":           NDC1HWC0,
	"nz":            FractalNZ,
	"fracnz":        FractalNZ,
	"fracz":         FractalZ,
	"fz":            FractalZ,
	"zn":            FractalZ,
	"zz":            FractalZZ,
	"fracz3d":       FractalZ3D,
	"fraczc04":      FractalZC04,
}

// recurrent lists the formats that pad each gate of a recurrent layer apart.
var recurrent = map[string]bool{"fractalznlstm": true, "fractalznrnn": true, "ndrnnbias": true}

// Parse returns the format of a name, in any letter case, with or without underscores
// and CANN's prefix FORMAT_.
func Parse(name string) (Format, error) {
	key := strings.TrimPrefix(strings.TrimPrefix(fold(name), "acl"), "format")
	for _, f := range Formats() {
		if fold(f.String()) == key {
			return f, nil
		}
	}
	if f, ok := aliases[key]; ok {
		return f, nil
	}
	if recurrent[key] {
		return Default, fmt.Errorf("layout: %s is not supported: it depends on the sizes of a recurrent layer, which a tensor does not record", name)
	}
	return Default, fmt.Errorf("layout: %q is not a supported format, such as ND, NCHW, NHWC, NC1HWC0, FRACTAL_Z or FRACTAL_NZ", name)
}

var separators = strings.NewReplacer("_", "", "-", "")

func fold(name string) string { return strings.ToLower(separators.Replace(strings.TrimSpace(name))) }

// Formats returns every format.
func Formats() []Format {
	all := make([]Format, len(descriptions))
	for i := range all {
		all[i] = Format(i)
	}
	return all
}

// String returns the format's name in CANN.
func (f Format) String() string {
	if !f.isValid() {
		return fmt.Sprintf("format(%d)", f)
	}
	return descriptions[f].name
}

func (f Format) isValid() bool { return int(f) < len(descriptions) }

// IsBlocked reports whether f cuts axes into blocks, which it pads with zeros.
func (f Format) IsBlocked() bool {
	return f.isValid() && strings.ContainsAny(descriptions[f].notation, "0G")
}

// Plain returns the plain format that f is made from unless another is named.
func (f Format) Plain() Format {
	if !f.isValid() {
		return ND
	}
	return descriptions[f].plain
}

// axes returns the letters of a plain format's axes, or nothing if they have no names.
func (f Format) axes() string {
	if f.Plain() == ND {
		return ""
	}
	return f.String()
}

// DefaultC0 returns the block length that MindSpore and CANN's graph engine give elements
// of so many bits. Ascend C differs for 32 bits and more: its blocks are always 32 bytes.
func DefaultC0(bits int) int { return max(16, 256/max(bits, 1)) }

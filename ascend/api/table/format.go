package table

var deqScale = enum("DeqScale", "deq_scale", "is the dequantisation of an enhanced copy.", "", "DEQ_NONE DEQ VDEQ DEQ8 VDEQ8 DEQ16 VDEQ16")

// formatTypes name roundings, quantisations and layouts.
var formatTypes = []*Type{
	enum("RoundMode", "", "is the rounding of Cast.", "",
		"CAST_NONE CAST_RINT CAST_FLOOR CAST_CEIL CAST_ROUND CAST_TRUNC CAST_ODD CAST_HYBRID CAST_EVEN CAST_ZERO").
		upper().notInMLIR("CAST_HYBRID CAST_EVEN CAST_ZERO").only(Ascend950, "CAST_HYBRID CAST_EVEN CAST_ZERO"),
	deqScale,
	enum("DeQuantMode", "", "says how AscendDequant divides its input into rows.", "", "DEQUANT_WITH_SINGLE_ROW DEQUANT_WITH_MULTI_ROW"),
	enum("ReluMode", "", "is the rectifier on the way out of the cube.", "", "NO_RELU NORMAL_RELU SCALAR_RELU VECTOR_RELU"),
	enum("ClipReluMode", "", "says whether that rectifier also has an upper bound.", "", "NOCLIP_RELU CLIP_RELU"),
	enum("TShapeType", "", "names a tensor layout, or the order of its merged axes.", "Shape",
		`DEFAULT NHWC NC1HWC0 NHC NCHT ND FRACTAL_NZ HNC HCNT NDHWC FRACTAL_Z_3D NDHC DCHNT FRACTAL_Z NCDHW NDC1HWC0 NCDH NDCHT
		NCHW NCH HWCN HCN CHNT DHWCN DHCN`),
}

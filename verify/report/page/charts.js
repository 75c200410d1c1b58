
function heatMap({ rows, columns, wrong, row_axes, column_axes }) {
  const cells = atob(wrong ?? "");
  if (!cells || cells.length !== rows * columns) {
    return html("p", { class: "faint" }, "The page has no room for more heat maps. Run this case alone to see its own.");
  }
  const canvas = html("canvas", { width: columns, height: rows, role: "img", "aria-label": "Where the errors lie" });
  const image = new ImageData(columns, rows);
  for (let i = 0; i < cells.length; i++) {
    const share = cells.charCodeAt(i);
    image.data.set([226, 68, 54, share && 70 + share * 185 / 255], 4 * i); // one wrong element in many must still show
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  const axes = [row_axes && `Down: ${row_axes}.`, column_axes && `Across: ${column_axes}.`].filter(Boolean).join(" ");
  return html("figure", {}, canvas, html("figcaption", {}, `Where the errors lie; stronger red is a larger share. ${axes}`));
}

// Bar 0 counts exact values, and bar k those off by 2^(k-1) to 2^k-1 units.
function ulpHistogram(counts) {
  const [width, height, top, floor] = [320, 160, 14, 142];
  const bars = Math.max(counts.findLastIndex(n => n > 0) + 1, 8), step = width / bars;
  const most = Math.max(...counts, 1);
  const least = k => k <= 7 ? String(k && 2 ** (k - 1)) : "2" + [...String(k - 1)].map(digit => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit]).join("");
  const chart = svg("svg", { viewBox: `0 0 ${width} ${height}`, class: "ulps", role: "img", "aria-label": "Sizes of the errors" });
  for (let k = 0; k < bars; k++) {
    const n = counts[k] ?? 0, size = (floor - top) * Math.log1p(n) / Math.log1p(most), middle = (k + 0.5) * step;
    const range = k === 0 ? "exact" : `off by ${least(k)} to under ${least(k + 1)} ULP`;
    fill(chart, {}, [
      n > 0 && svg("rect", { x: (k + 0.1) * step, y: floor - size, width: 0.8 * step, height: size, class: k ? "mark" : "mark exact" },
        svg("title", {}, `${plural(n, "value")} ${range}`)),
      k === counts.indexOf(most) && svg("text", { x: middle, y: top - 4, "text-anchor": k ? "middle" : "start" }, whole(n)),
      k % Math.ceil(bars / 9) === 0 && svg("text", { x: middle, y: height - 3, "text-anchor": "middle" }, least(k)),
    ]);
  }
  chart.append(svg("line", { x1: 0, x2: width, y1: floor, y2: floor, class: "grid" }));
  return html("figure", {}, chart, html("figcaption", {}, "Values by their error in units in the last place. Both scales are logarithmic."));
}

// logScale maps the whole decades around some values onto a range of pixels.
function logScale(values, from, to) {
  const low = Math.floor(Math.log10(values.reduce((a, b) => Math.min(a, b))));
  const high = Math.max(Math.ceil(Math.log10(1.2 * values.reduce((a, b) => Math.max(a, b)))), low + 1);
  const scale = x => from + (to - from) * (Math.log10(x) - low) / (high - low);
  scale.ticks = Array.from({ length: high - low + 1 }, (_, i) => Number(`1e${low + i}`));
  return scale;
}

const positive = x => Number.isFinite(x) && x > 0;
const intensity = c => c.flops / c.bytes;
const plottable = c => c && positive(intensity(c)) && positive(c.gflop_per_s);

// rooflinePlot returns the function that draws some of the given cases. The axes are those of them all.
function rooflinePlot(figure, all, choose) {
  const timings = all.flatMap(c => [c, c.vs]).filter(plottable);
  if (timings.length === 0) return () => {};
  const known = field => all.map(c => c[field]).filter(positive).sort((a, b) => a - b);
  const peak = known("peak_gflop_per_s").at(-1), bandwidths = known("peak_gb_per_s");
  const slopes = peak ? [...new Set([bandwidths[0], bandwidths.at(-1)])].filter(positive) : [];

  figure.hidden = false;
  const [width, height, left, bottom] = [Math.max(figure.clientWidth, 480), 360, 52, 322];
  const x = logScale([...timings.map(intensity), ...slopes.map(slope => peak / slope)], left, width - 12);
  const y = logScale([...timings.map(c => c.gflop_per_s), peak].filter(positive), bottom, 22);
  const roof = (slope, i) => {
    const start = Math.max(x.ticks[0], y.ticks[0] / slope), ridge = peak / slope;
    const corners = [[start, start * slope], [ridge, peak], [i ? peak / slopes[0] : x.ticks.at(-1), peak]];
    return svg("polyline", { points: corners.map(([a, b]) => `${x(a)},${y(b)}`).join(" "), class: i ? "roof cache" : "roof" });
  };
  const marks = svg("g", {}), caption = html("figcaption", {});
  figure.append(svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Roofline plot" },
    x.ticks.map(t => [svg("line", { x1: x(t), x2: x(t), y1: 22, y2: bottom, class: "grid" }), svg("text", { x: x(t), y: bottom + 15, "text-anchor": "middle" }, String(t))]),
    y.ticks.map(t => [svg("line", { x1: left, x2: width - 12, y1: y(t), y2: y(t), class: "grid" }), svg("text", { x: left - 6, y: y(t) + 4, "text-anchor": "end" }, String(t))]),
    svg("text", { x: 0, y: 10 }, "GFLOP/s"), svg("text", { x: width - 12, y: height - 6, "text-anchor": "end" }, "FLOP per byte"),
    slopes.map(roof), peak && svg("text", { x: width - 18, y: y(peak) - 6, "text-anchor": "end" }, `${threeDigits(peak)} GFLOP/s`), marks), caption);

  const legend = [
    slopes.length === 0 && "The limits of the hardware are not known, so there is no roof.",
    slopes.length > 0 && `The roof is the processor's measured arithmetic, and the lowest bandwidth measured for these sizes of data, ${threeDigits(slopes[0])} GB/s.`,
    slopes.length > 1 && `The dashed one is the highest, ${threeDigits(slopes[1])} GB/s.`,
    report.run.vs && `Dots are ${report.run.backend}, and rings ${report.run.vs}.`,
    slopes.length > 0 && report.run.vs_device && "The rings ran on a device, to which the roof does not apply.",
  ].filter(Boolean).join(" ");
  const mark = (c, timing, kind) => {
    const circle = svg("circle", { cx: x(intensity(timing)), cy: y(timing.gflop_per_s), r: timings.length > 500 ? 2.5 : 4.5, class: kind },
      svg("title", {}, `${c.path}\n${threeDigits(timing.gflop_per_s)} GFLOP/s, ${threeDigits(timing.gb_per_s)} GB/s`));
    circle.onclick = () => choose(c);
    return circle;
  };
  return cases => {
    const drawn = cases.filter(plottable), absent = cases.length - drawn.length;
    marks.replaceChildren();
    fill(marks, {}, drawn.map(c => [plottable(c.vs) && mark(c, c.vs, "rival"), mark(c, c, `mark ${c.status}`)]));
    caption.textContent = legend + (absent ? ` Not shown: ${plural(absent, "case")} without a time or a count of operations.` : "");
  };
}

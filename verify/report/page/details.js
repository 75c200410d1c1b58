
const reasons = {
  over_threshold: "over the threshold",
  integer_mismatch: "indices and booleans must be equal",
  nonfinite_mismatch: "NaN or Inf differs",
};
const criterion = m => m.criterion + (m.imag ? " imag" : "");
const skipped = m => m.error === -1;
const cause = c => c.message?.startsWith(c.path + ": ") ? c.message.slice(c.path.length + 2) : c.message;
const findings = c => [c.diagnosis, c.faults, c.warnings].flatMap(list => list ?? []);

// gist is the one line that says most about a case.
function gist(c) {
  const wrong = c.outputs?.find(o => !o.passed);
  const errors = c.outputs?.[0]?.errors?.filter(m => !skipped(m)).map(m => `${criterion(m)} ${scientific(m.error)}`);
  return cause(c) ?? c.diagnosis?.[0]?.message ?? c.faults?.[0]?.message ?? (wrong && `${wrong.id}: ${reasons[wrong.reason]}`) ??
    c.warnings?.[0]?.message ?? errors?.join(" · ") ?? "";
}

function measures(o) {
  const row = m => html("tr", { class: m.advisory ? "faint" : m.passed ? "" : "fail" },
    html("td", {}, criterion(m)), html("td", {}, skipped(m) ? "too few values" : scientific(m.error)),
    html("td", {}, m.advisory ? "advisory" : m.criterion === "DIFF4" ? "not 0 or 1" : scientific(m.threshold)));
  const w = o.worst, s = o.similarity;
  return html("div", {},
    o.errors && html("table", {}, html("tr", {}, ["Criterion", "Error", "Threshold"].map(name => html("th", {}, name))), o.errors.map(row)),
    s && html("p", {}, `Cosine similarity ${Number(s.cosine).toFixed(8)}.`,
      s.ulp_dtype && ` ULP distance in ${s.ulp_dtype}: at most ${whole(s.max_ulp)}, ${threeDigits(s.mean_ulp)} on average.`),
    o.nonfinite_mismatched && html("p", {}, `NaN or Inf differs in ${plural(o.nonfinite_mismatched, "place")}.`),
    w && !o.passed && html("p", {}, `${o.nonfinite_mismatched ? "First" : "Worst"} at [${w.index?.join(", ") ?? ""}]${w.imag ? " imag" : ""}: got `,
      html("code", {}, w.result), ", expected ", html("code", {}, w.baseline)));
}

const output = o => html("section", {},
  html("h2", {}, `Output ${o.position} `, html("code", {}, `"${o.id}" ${o.type}`), !o.passed && html("span", { class: "fail" }, ` ${reasons[o.reason] ?? o.reason}`)),
  html("div", { class: "evidence" }, measures(o), o.picture && heatMap(o.picture), o.picture?.ulps && ulpHistogram(o.picture.ulps)));

function speed(c) {
  return [
    c.median_ms ? `Median ${duration(c.median_ms)}, fastest ${duration(c.min_ms)}, in ${plural(c.runs, "run")}.` : c.kernel_ms && `The kernel took ${duration(c.kernel_ms)}.`,
    c.earlier_ms && `Earlier: ${duration(c.earlier_ms)}.`,
    c.bound && `The limit is ${c.bound === "compute" ? "arithmetic" : "bandwidth"}.`,
    c.compared?.expected && `Expected: ${c.compared.expected}.`,
    c.compared?.actual && `Actual: ${c.compared.actual}.`,
    c.baseline && !c.compared && `The baseline is ${c.baseline === "stored" ? "stored in the case" : "the float64 reference"}.`,
  ].filter(Boolean).join(" ");
}

function details(c) {
  const labelled = (label, kind, f) => html("p", { class: kind === "diagnosis" ? kind : "" }, html("b", { class: kind === "diagnosis" ? "" : kind }, label + " "), f.message);
  return html("div", { class: "stack" },
    c.diagnosis?.map(f => labelled("Diagnosis", "diagnosis", f)) ?? [],
    c.message && html("pre", {}, cause(c)),
    c.faults?.filter(f => !c.diagnosis?.some(d => d.message === f.message)).map(f => labelled("Fault", "fail", f)) ?? [],
    c.warnings?.map(f => labelled("Warning", "warning", f)) ?? [],
    c.outputs?.map(output) ?? [],
    speed(c) && html("p", { class: "faint" }, speed(c)),
    c.repeat && html("pre", { class: "repeat", title: "Runs this case again" }, c.repeat),
    c.vs && [html("h2", {}, `On ${report.run.vs}: `, html("span", { class: c.vs.status }, statuses[c.vs.status].label)), details(c.vs)]);
}


const { run, summary, cases } = report;
const pageSize = 200;
const urgency = Object.keys(statuses);
const present = urgency.filter(status => summary[status] > 0);

function showHeader() {
  const verdict = present.map(status => statuses[status].count(summary[status])).join(", ") || "No cases";
  document.title = `${verdict} · opkiln`;
  byID("verdict").textContent = verdict;
  fill(byID("kind"), {}, [`opkiln ${run.command ?? "report"} · version ${run.opkiln}`, run.shard && html("b", { class: "warning" }, ` · only shard ${run.shard}`)]);
  for (const status of present) byID("shares").appendChild(html("span", { class: status })).style.flexGrow = summary[status];
  const machine = r => r.device ?? `${r.machine.cpu} (${r.machine.simd}), ${plural(r.threads, "thread")}`;
  const pairs = summary.pairs ?? {};
  const facts = {
    Backend: run.backend,
    Against: run.vs && run.vs + (run.vs_device ? ` on ${run.vs_device}` : ""),
    Speedup: summary.vs?.speedup && `${times(summary.vs.speedup)}, geometric mean of ${plural(summary.vs.compared, "case")}`,
    Hardware: [...new Set((run.shards ?? [run]).filter(Boolean).map(machine))].join("; "),
    Weak: summary.weak && `${plural(summary.weak, "case")} that a wrong answer would pass`,
    "First to diverge": pairs.first_divergence,
    Unpaired: (pairs.only_expected || pairs.only_actual) && `${pairs.only_expected?.length ?? 0} only expected, ${pairs.only_actual?.length ?? 0} only actual`,
    Judge: run.judge,
    Run: run.id,
    Shards: run.shards && whole(run.shards.length),
    Started: run.started.replace("T", " ").replace("Z", " UTC"),
    Took: duration(1e3 * summary.seconds),
  };
  fill(byID("facts"), {}, Object.entries(facts).map(([name, value]) => value && html("div", {}, html("dt", {}, name), html("dd", {}, value))));
}

const timed = cases.some(c => c.median_ms);
const numeric = (name, key, format) => cases.some(key) && { name, key, kind: "number", show: c => key(c) ? format(key(c)) : "–" };
const columns = [
  { name: "Status", kind: "status", key: c => urgency.indexOf(c.status), show: c => html("span", { class: c.status }, statuses[c.status].label) },
  { name: "Case", kind: "path", key: c => c.path, show: c => html("button", { type: "button", "aria-expanded": false }, c.path) },
  { name: "Operator", kind: "faint", key: c => c.op, show: c => c.op },
  !timed && { name: "Finding", kind: "finding", key: c => c.gist, show: c => [c.warnings && html("span", { class: "warning", title: "Has warnings" }, "▲ "), c.gist] },
  numeric("Median", c => c.median_ms, duration),
  numeric("Spread", c => c.spread, percent),
  numeric("GFLOP/s", c => c.gflop_per_s, threeDigits),
  numeric("GB/s", c => c.gb_per_s, threeDigits),
  numeric("Roofline", c => c.roofline, percent),
  numeric("Other's median", c => c.vs?.median_ms, duration),
  run.vs && {
    name: "Speedup", kind: "number", key: c => c.speedup,
    show: c => c.speedup ? times(c.speedup) : c.vs && c.vs.status !== "pass" ? html("span", { class: "warning" }, `other: ${statuses[c.vs.status].label}`) : "–",
  },
].filter(Boolean);

const body = byID("cases").tBodies[0];
const chosenStatuses = new Set();
let order = { column: columns[0], sign: 1 }, matches = [], shown = 0;

function row(c) {
  const tr = html("tr", { class: "case" }, columns.map(column => html("td", { class: column.kind }, column.show(c))));
  let open = null;
  tr.onclick = () => {
    open?.remove();
    open = open ? null : tr.insertAdjacentElement("afterend", html("tr", { class: "details" }, html("td", { colspan: columns.length }, details(c))));
    tr.querySelector("button").setAttribute("aria-expanded", open !== null);
  };
  return tr;
}

// Rows are made a page at a time, so the length of a run does not slow the page down.
function showMore() {
  fill(body, {}, matches.slice(shown, shown + pageSize).map(row));
  shown = Math.min(shown + pageSize, matches.length);
  byID("more").hidden = shown === matches.length;
  byID("shown").textContent = `Showing ${whole(shown)} of ${plural(matches.length, "case")}` + (matches.length < cases.length ? `, filtered from ${whole(cases.length)}` : "");
}

function compare(a, b) {
  const [x, y] = [order.column.key(a), order.column.key(b)];
  return (x === undefined) - (y === undefined) || order.sign * ((x > y) - (x < y));
}

function refresh() {
  const words = byID("search").value.toLowerCase().split(/\s+/), op = byID("operator").value, kind = byID("pattern").value;
  matches = cases.filter(c => (chosenStatuses.size === 0 || chosenStatuses.has(c.status)) && (!op || c.op === op) &&
    (!kind || c.kinds.includes(kind)) && words.every(word => c.text.includes(word))).sort(compare);
  shown = 0;
  body.replaceChildren();
  showMore();
  plot(matches);
  if (matches.length === 1) body.firstChild.click();
}

function offer(select, values) {
  const counts = new Map();
  for (const value of values) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  fill(select, {}, [...counts.keys()].sort().map(value => html("option", { value }, `${value} (${whole(counts.get(value))})`)));
  select.hidden = counts.size === 0;
}

function statusButton(status) {
  const button = html("button", { type: "button", class: status, "aria-pressed": false }, statuses[status].count(summary[status]));
  button.onclick = () => {
    if (!chosenStatuses.delete(status)) chosenStatuses.add(status);
    button.setAttribute("aria-pressed", chosenStatuses.has(status));
    refresh();
  };
  return button;
}

function heading(column) {
  const th = html("th", { class: column.kind === "number" ? "number" : "" }, html("button", { type: "button" }, column.name));
  th.onclick = () => {
    order = { column, sign: order.column === column ? -order.sign : 1 };
    for (const other of th.parentNode.children) other.removeAttribute("aria-sort");
    th.setAttribute("aria-sort", order.sign > 0 ? "ascending" : "descending");
    refresh();
  };
  return th;
}

for (const c of cases) {
  c.gist = gist(c).replace(/^output\[\d+\] ".*?": /, "");
  c.kinds = [...new Set(findings(c).map(f => f.kind))];
  c.text = [c.path, c.op, c.message, ...findings(c).map(f => f.message), ...(c.outputs ?? []).map(o => o.type)].join("\n").toLowerCase();
}
showHeader();
const plot = rooflinePlot(byID("roofline"), cases, c => {
  byID("search").value = c.path;
  refresh();
});
offer(byID("operator"), cases.map(c => c.op));
offer(byID("pattern"), cases.flatMap(c => c.kinds));
fill(byID("statuses"), {}, present.filter(status => status !== "not_run").map(statusButton));
fill(byID("cases").tHead.rows[0], {}, columns.map(heading));
byID("filters").oninput = refresh;
byID("filters").onsubmit = event => event.preventDefault();
byID("more").onclick = showMore;
refresh();
if (matches.length > 1 && ["fail", "error"].includes(matches[0].status)) body.firstChild.click();

const report = JSON.parse(document.getElementById("data").textContent);
const byID = id => document.getElementById(id);

// Children that are strings become text nodes, so nothing from a report is ever read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const whole = new Intl.NumberFormat("en").format;
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, minimumSignificantDigits: 3 }).format;
const plural = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = x => `${(100 * x).toFixed(x < 0.1 ? 1 : 0)}%`;
const times = x => `${threeDigits(x)}×`;
// What is not finite comes as a string.
const scientific = x => typeof x === "number" && x !== 0 ? x.toExponential(2) : String(x);

function duration(ms) {
  const [size, unit] = [[1e3, "s"], [1, "ms"], [1e-3, "µs"]].find(([size]) => ms >= size) ?? [1e-6, "ns"];
  return `${threeDigits(ms / size)} ${unit}`;
}

// In the order in which they need attention.
const statuses = {
  fail: { label: "FAIL", count: n => `${whole(n)} failed` },
  error: { label: "ERROR", count: n => plural(n, "error") },
  unsupported: { label: "SKIP", count: n => `${whole(n)} unsupported` },
  unjudged: { label: "RAN", count: n => `${whole(n)} not judged` },
  pass: { label: "PASS", count: n => `${whole(n)} passed` },
  not_run: { count: n => `${whole(n)} not run` },
};

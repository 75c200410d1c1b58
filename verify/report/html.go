package report

import (
	"crypto/sha256"
	_ "embed" // the page
	"encoding/base64"
	"io"
	"strings"

	"github.com/opkiln/opkiln/verify/runner"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/elements.js
	pageElements string
	//go:embed page/charts.js
	pageCharts string
	//go:embed page/details.js
	pageDetails string
	//go:embed page/list.js
	pageList string
)

// heatMapBudget is the cells of all the heat maps on a page. It keeps a run in which everything fails quick to open.
const heatMapBudget = 16 << 20

// HTML is the Reporter that writes one page, which needs nothing else. It holds the JSON report, and draws itself from that.
type HTML struct {
	Out io.Writer
	Run *Run

	data  *JSON // which escapes <, so no text can end its element
	cells int
}

// page returns what goes before and after the data. The page's policy lets nothing load, and only its own script run.
func page() (before, after string) {
	lines := strings.NewReplacer("\r\n", "\n") // as a browser reads them, before it takes their hash
	style, script := lines.Replace(pageStyle), lines.Replace(`"use strict";`+"\n"+pageElements+pageCharts+pageDetails+pageList)
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	policy := "default-src 'none'; img-src data:; style-src " + hash(style) + "; script-src " + hash(script)
	before, after, _ = strings.Cut(strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{script}}", script).Replace(pageHTML), "{{data}}")
	return before, after
}

func (h *HTML) begin() (err error) {
	if h.data == nil {
		h.data = &JSON{Out: h.Out, Run: h.Run}
		before, _ := page()
		_, err = io.WriteString(h.Out, before)
	}
	return err
}

// Add writes one result.
func (h *HTML) Add(r *runner.Result) error {
	if err := h.begin(); err != nil {
		return err
	}
	e := h.Run.entry(r)
	h.ration(e)
	if e.Vs != nil {
		h.ration(e.Vs)
	}
	return h.data.add(e)
}

// ration drops the heat maps that are over the budget.
func (h *HTML) ration(e *caseEntry) {
	for i, o := range e.Outputs {
		if o.Picture == nil {
			continue
		}
		if h.cells += len(o.Picture.Wrong); h.cells > heatMapBudget {
			e.Outputs[i].Picture = &pictureEntry{ULPs: o.Picture.ULPs}
		}
	}
}

// Close ends the page.
func (h *HTML) Close(s *Summary) error {
	err := h.begin()
	if err == nil {
		err = h.data.Close(s)
	}
	if _, after := page(); err == nil {
		_, err = io.WriteString(h.Out, after)
	}
	return err
}

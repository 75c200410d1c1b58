package report

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/opkiln/opkiln/verify/runner"
)

// A tab shows one report in headless Chromium.
type tab struct {
	*testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip(err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WindowSize(1280, 900))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	return ctx
}

func (t tab) open(run *Run, results []*runner.Result) {
	t.Helper()
	var out strings.Builder
	feed(t, &HTML{Out: &out, Run: run}, &Summary{NotRun: len(results)}, slices.Values(results))
	t.do(chromedp.Navigate((&url.URL{Scheme: "file", Path: filepath.ToSlash(store(t, "page.html", out.String()))}).String()))
}

func (t tab) do(steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(t.ctx, steps...); err != nil {
		t.Fatal(err)
	}
}

func (t tab) expect(expression string, want any) {
	t.Helper()
	if got, err := chromedp.Run(t.ctx, chromedp.Evaluate[string]("String("+expression+")")); err != nil || got != fmt.Sprint(want) {
		t.Fatalf("%s: got %s, %v; want %v", expression, got, err, want)
	}
}

func (t tab) expectCount(selector string, want int) {
	t.Helper()
	t.expect(fmt.Sprintf("document.querySelectorAll(%q).length", selector), want)
}

func (t tab) expectText(selector, want string) {
	t.Helper()
	t.expect(fmt.Sprintf("document.querySelector(%q).textContent", selector), want)
}

func TestPage(t *testing.T) {
	page := tab{t, newBrowser(t)}

	page.open(run, nil)
	page.expectText("#shown", "Showing 0 of 0 cases")

	// The first failure is open, and markup in it is text.
	hostile, hostileRun := rich(markup), *run
	hostile.Op, hostile.Outputs[0].ID, hostile.Diagnosis[0].Message, hostile.Timing.Rival.Err = markup, markup, markup, mixed[1].Err
	hostileRun.Backend, hostileRun.Vs = markup, markup
	page.open(&hostileRun, []*runner.Result{mixed[2], hostile})
	page.expectText(".path", markup)
	page.expectText(".diagnosis", "Diagnosis "+markup)
	page.expectText(".stack .stack pre", "crashed:\n"+markup)
	page.expectCount("img", 0)
	page.expect("window.ran", "undefined")
	page.expect("performance.getEntriesByType('resource').length", 0)
	page.expect("getComputedStyle(byID('filters')).position", "sticky") // so the policy lets the style in
	page.expect("document.querySelector('canvas').getContext('2d').getImageData(0, 0, 2, 2).data.filter((_, i) => i % 4 == 3).map(Math.sign)", "0,1,0,1")
	page.expectCount(".ulps rect", 2)
	page.expectCount("#roofline .roof", 1)
	page.expect("Math.round(document.querySelector('#roofline circle').cy.baseVal.value)", 187) // 8 GFLOP/s, on an axis from 1 to 100

	many := make([]*runner.Result, 10_000)
	for i := range many {
		many[i] = &runner.Result{Path: fmt.Sprintf("case_%04d.pb", i), Op: "abs", Status: runner.Pass, Timing: &runner.Timing{Median: 1 / float64(i+1), FLOPs: 8, Bytes: 4}}
		if i%100 == 99 {
			many[i] = rich(many[i].Path)
		}
	}
	page.open(run, many)
	page.expectText("h1", "100 failed, 9,900 passed")
	page.expectCount(".case", 200)
	page.do(chromedp.Click(chromedp.CSS("#more")))
	page.expectCount(".case", 400)
	page.do(chromedp.Click(chromedp.CSS("th.number")))
	page.expectText(".path", "case_9998.pb")
	page.do(chromedp.Click(chromedp.CSS("#statuses .fail")))
	page.expectText("#shown", "Showing 100 of 100 cases, filtered from 10,000")
	page.expectCount("#roofline circle", 100)
	page.do(chromedp.SendKeys(chromedp.CSS("#search"), "LAST e_12"))
	page.expectText(".path", "case_1299.pb")
	page.expectCount(".details canvas", 1)
}

func TestAPageRationsItsHeatMaps(t *testing.T) {
	large := rich("a")
	large.Outputs[0].Picture.Wrong = make([]byte, heatMapBudget/2+1)
	var out strings.Builder
	feed(t, &HTML{Out: &out, Run: run}, &Summary{NotRun: 3}, slices.Values([]*runner.Result{large, large, large}))
	if maps, histograms := strings.Count(out.String(), `"wrong":`), strings.Count(out.String(), `"ulps":[`); maps != 1 || histograms != 3 {
		t.Errorf("%d heat maps and %d histograms", maps, histograms)
	}
}

package report

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/hyperspherediff/hsdiff/dataset"
)

// A tab is a page in headless Chromium.
type tab struct {
	*testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) context.Context {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("install chromium to test the report in a browser")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopClock := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(stopClock)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	tab{t, ctx}.do()
	return ctx
}

func (t tab) do(steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(t.ctx, steps...); err != nil {
		t.Fatal(err)
	}
}

func (t tab) text(expression string) string {
	t.Helper()
	value, err := chromedp.Run(t.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (t tab) want(expression, want string) {
	t.Helper()
	if got := t.text(expression); got != want {
		t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// visit opens the page, runs the checks that every page must pass and then its own, and wants a silent console.
func (t tab) visit(html string, check func()) {
	file := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(file, []byte(html), 0o600); err != nil {
		t.Fatal(err)
	}
	console := chromedp.Console(t.ctx)
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}
	t.do(chromedp.EmulateViewport(1200, 900), chromedp.Navigate(address.String()))

	t.turnSphere()
	check()
	t.want(`window.hacked`, "undefined")
	t.want(`document.scripts.length`, "1")
	t.want(`[...document.images].every(image => image.naturalWidth > 0)`, "true")
	t.want(`performance.getEntriesByType("resource").length`, "0")
	t.do(chromedp.EmulateViewport(360, 700))
	t.want(`document.documentElement.scrollWidth <= 360`, "true")

	const end = "end of the test"
	t.text(fmt.Sprintf("console.log(%q)", end))
	for message, err := range console {
		if err != nil {
			t.Fatal(err)
		}
		if message.Text == end {
			break
		}
		t.Errorf("the console says: %s", message.Text)
	}
}

// turnSphere drags one sphere with the mouse, and wants the other to follow.
func (t tab) turnSphere() {
	const picture = `document.querySelector("#sphere [data-set=generated]").toDataURL()`
	var x, y float64
	middle := t.text(`(canvas => {
		canvas.scrollIntoView({block: "center"});
		const box = canvas.getBoundingClientRect();
		return (box.x + box.width / 2) + " " + (box.y + box.height / 2);
	})(document.querySelector("#sphere [data-set=heldOut]"))`)
	if _, err := fmt.Sscan(middle, &x, &y); err != nil {
		t.Fatal(err)
	}
	before := t.text(picture)
	t.do(chromedp.DragAndDropXY(x, y, x+90, y+30, 3))
	if t.text(picture) == before {
		t.Error("dragging does not turn the sphere")
	}
}

func TestPageInBrowser(t *testing.T) {
	ctx := startBrowser(t)

	t.Run("images", func(t *testing.T) {
		e, tab := asImages(evaluate(t, dataset.Layout{Dim: 64}, 4, 200)), tab{t, ctx}
		options := Options{
			Title: hostile[0], Real: hostile[1], Generated: hostile[2],
			Curve:  []LossPoint{{10, 1, 1.1}, {20, 0.5, 0}, {30, 0.4, 0.5}},
			Frames: []*dataset.Dataset{e.Real, e.Samples, e.Real},
		}
		tab.visit(page(t, e, options), func() {
			for _, place := range []string{"#grids .label", "#sphere .label", "#subcones .label", "#classes tbody th"} {
				for _, label := range hostile {
					tab.want(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(node => node.firstChild.data === %q)`, place, label), "true")
				}
			}
			tab.want(`document.querySelector("#verdict").textContent.includes("<img src=x")`, "true")
			tab.want(`document.querySelectorAll("#training path").length`, "2")
			tab.text(`(slider => { slider.value = 1; slider.dispatchEvent(new Event("input")); })(document.querySelector("#film input"))`)
			tab.want(`[...document.querySelectorAll("#film img")].map(frame => getComputedStyle(frame).visibility)`, "hidden,visible,hidden")
		})
	})

	t.Run("a thousand classes", func(t *testing.T) {
		html, tab := page(t, evaluate(t, dataset.Layout{Dim: 16}, 1000, 2000), Options{}), tab{t, ctx}
		if len(html) > 1<<20 {
			t.Errorf("the page takes %d bytes", len(html))
		}
		tab.visit(html, func() {
			const firstRow = `document.querySelector("#classes tbody th").firstChild.data`
			tab.want(`document.documentElement.scrollHeight < 8000`, "true")
			tab.do(chromedp.SendKeys(chromedp.CSS("#classes input"), "98"))
			tab.want(firstRow, "98")
			tab.do(chromedp.Click(chromedp.CSS("#classes thead button")), chromedp.Click(chromedp.CSS("#classes thead button")))
			tab.want(firstRow, "998")
		})
	})

	t.Run("the globe", func(t *testing.T) {
		tab := tab{t, ctx}
		tab.visit(page(t, evaluate(t, dataset.Layout{Dim: 3, LatLon: true}, 0, 300), Options{}), func() {
			// A line down the map, a little east of Greenwich, ends in the Southern Ocean and then Antarctica.
			tab.want(`(canvas => {
				const line = canvas.getContext("2d").getImageData(0.53 * canvas.width, 0, 1, canvas.height).data;
				return [0.91, 0.985].map(down => 4 * Math.floor(down * canvas.height)).map(red => line[red + 2] > line[red] ? "sea" : "land");
			})(document.querySelector("#map canvas"))`, "sea,land")
		})
	})
}

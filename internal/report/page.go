package report

import (
	"embed"
	"html/template"
	"io"
	"strconv"

	"github.com/hyperspherediff/hsdiff/metrics"
)

//go:embed assets
var assets embed.FS

// render writes a page whose frame and style are those of page.html, and whose "title" and "body" the named file defines.
func render(w io.Writer, file string, data any) error {
	read := func(name string) (string, error) {
		text, err := assets.ReadFile("assets/" + name)
		return string(text), err
	}
	page, err := template.New("page.html").Funcs(template.FuncMap{
		"style":   func(name string) (template.CSS, error) { s, err := read(name); return template.CSS(s), err },
		"script":  func(name string) (template.JS, error) { s, err := read(name); return template.JS(s), err },
		"percent": percent,
		"count":   count,
		"number":  func(x float64) string { return number(metrics.Figure(x)) },
	}).ParseFS(assets, "assets/page.html", "assets/"+file)
	if err != nil {
		return err
	}
	return page.Execute(w, data)
}

// count writes a whole number with commas.
func count(n int) string {
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

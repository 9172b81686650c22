package monitor

import (
	"crypto/sha256"
	_ "embed" // the page's files
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
	"time"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// A page is one document with its style and script inside, so it need not know where it is mounted.
type page struct {
	template *template.Template
	policy   string // admits that style and that script by their hashes, and nothing else
}

func newPage() page {
	// A browser hashes them after it has dropped the carriage returns that a checkout on Windows may have added.
	css, js := strings.ReplaceAll(pageCSS, "\r", ""), strings.ReplaceAll(pageJS, "\r", "")
	return page{
		template.Must(template.New("page").Funcs(template.FuncMap{
			"style":    func() template.CSS { return template.CSS(css) },
			"script":   func() template.JS { return template.JS(js) },
			"charts":   charts,
			"split":    splitOf,
			"whole":    whole,
			"count":    func(n int) string { return whole(int64(n)) },
			"short":    short,
			"size":     func(bytes int64) string { return size(float64(bytes)) },
			"duration": latency,
			"age":      func(now, then time.Time) string { return now.Sub(then).Round(time.Second).String() },
			"percent":  percent,
			"share":    ratio[int64],
			"ratio":    ratio[float64],
			"width":    func(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) },
		}).Parse(pageHTML)),
		fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; connect-src 'self'; img-src data:; "+
			"base-uri 'none'; form-action 'none'; frame-ancestors 'none'", hashSource(css), hashSource(js)),
	}
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

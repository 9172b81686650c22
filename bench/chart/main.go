// Chart draws the headline rows of the benchmarks' Markdown as an SVG image:
//
//	go run -C bench ./chart < docs/performance.md > docs/speed.svg
package main

import (
	"errors"
	"fmt"
	"html"
	"io"
	"log"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func main() {
	log.SetFlags(0)
	report, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	works, err := parse(string(report))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(draw(works))
}

// A work is a row of the table at both of its sizes.
type work struct {
	name   string
	sizes  []string
	ratios []float64
}

// timedRow matches a row that has a ratio as its target.
var timedRow = regexp.MustCompile(`(?m)^\| (.+), ([\d,]+ keys) \| [\d.]+x \| (\d+\.\d+)x \(`)

func parse(report string) (works []work, _ error) {
	_, table, _ := strings.Cut(report, "## Cache work")
	table, _, _ = strings.Cut(table, "\n## ")
	for _, row := range timedRow.FindAllStringSubmatch(table, -1) {
		i := slices.IndexFunc(works, func(w work) bool { return w.name == row[1] })
		if i < 0 {
			i, works = len(works), append(works, work{name: row[1]})
		}
		ratio, err := strconv.ParseFloat(row[3], 64)
		if err != nil {
			return nil, err
		}
		works[i].sizes, works[i].ratios = append(works[i].sizes, row[2]), append(works[i].ratios, ratio)
	}
	if works == nil {
		return nil, errors.New(`the input has no table of "Cache work" with otter in it`)
	}
	return works, nil
}

func draw(works []work) string {
	const left, width, top, pitch, bar = 264, 426, 62, 44, 15
	var (
		svg    strings.Builder
		most   = 2.0
		bottom = top + pitch*len(works)
		colors = [...]string{"#0b6bcb", "#8cbbec"}
	)
	put := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	for _, w := range works {
		most = max(most, math.Ceil(slices.Max(w.ratios)))
	}
	x := func(ratio float64) float64 { return left + ratio/most*width }

	put(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 740 %d" width="740" font-family="sans-serif" font-size="13" fill="#1f2328">`, bottom+30)
	put(`<rect width="100%%" height="100%%" rx="6" fill="#fff"/>`)
	put(`<text x="16" y="26" font-size="15" font-weight="bold">Seawall's throughput as a multiple of otter's</text>`)
	for i, size := range works[0].sizes {
		put(`<rect x="%d" y="37" width="11" height="11" fill="%s"/><text x="%d" y="47">%s</text>`, left+120*i, colors[i%2], left+120*i+16, size)
	}
	for tick := 0.0; tick <= most; tick++ {
		label, color := fmt.Sprintf("%gx", tick), "#d8dee4"
		if tick == 1 {
			label, color = "otter", "#57606a"
		}
		put(`<path d="M%.0f %dV%d" stroke="%s"/><text x="%.0[1]f" y="%[5]d" text-anchor="middle">%s</text>`, x(tick), top-4, bottom, color, bottom+18, label)
	}
	for row, w := range works {
		y := top + pitch*row
		put(`<text x="%d" y="%d" text-anchor="end">%s</text>`, left-10, y+bar+5, html.EscapeString(w.name))
		for i, ratio := range w.ratios {
			at := y + (bar+1)*i
			put(`<rect x="%d" y="%d" width="%.0f" height="%d" fill="%s"/>`, left, at, x(ratio)-left, bar, colors[i%2])
			put(`<text x="%.0f" y="%d" font-size="12">%.2fx</text>`, x(max(ratio, 1))+5, at+bar-3, ratio)
		}
	}
	put(`</svg>`)
	return svg.String()
}

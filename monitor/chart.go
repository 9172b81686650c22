package monitor

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// The SVG's own units. It is stretched to its card, so the labels are HTML beside it.
const plotWidth, plotHeight = 1000, 100

// A chart is lines over time, ready for the template.
type chart struct {
	Title, Unit string
	Empty       string   // what to say instead of lines
	X, Y        []string // evenly spaced, from the origin
	Lines       []line
}

type line struct {
	Name, Colour string
	Path, Area   string
}

// A series is one figure of every point. It is NaN where there is none.
type series struct {
	name, colour string
	value        func(point) float64
}

// An axis knows how to round the greatest value up, and how to write one.
type axis struct {
	unit  string
	top   func(peak float64) float64
	label func(float64) string
}

var (
	shareAxis = axis{"of requests", func(float64) float64 { return 1 }, percent}
	rateAxis  = axis{"per second", roundRate, short}
	bytesAxis = axis{"in use", roundBytes, size}
)

// roundRate returns the first number from peak up whose quarters are round.
func roundRate(peak float64) float64 {
	for decade := 1.0; ; decade *= 10 {
		for _, step := range []float64{1, 2, 4, 6, 8} {
			if step*decade >= peak {
				return step * decade
			}
		}
	}
}

func roundBytes(peak float64) float64 { return math.Exp2(math.Ceil(math.Log2(max(peak, 1024)))) }

func charts(points []point, now time.Time) []chart {
	return []chart{
		draw("Hit ratio", shareAxis, points, now, series{"hit ratio", "teal", point.hitRatio}),
		draw("Requests and loads", rateAxis, points, now,
			series{"requests", "blue", func(p point) float64 { return p.Requests }},
			series{"loads", "orange", func(p point) float64 { return p.Loads }}),
		draw("Memory", bytesAxis, points, now, series{"memory", "violet", func(p point) float64 { return float64(p.Memory) }}),
	}
}

func draw(title string, y axis, points []point, now time.Time, all ...series) chart {
	c := chart{Title: title, Unit: y.unit, Empty: "Waiting for the first sample"}
	span := time.Minute
	if len(points) > 0 {
		c.Empty = "No requests"
		span = min(historySpan, now.Sub(points[0].At).Truncate(time.Minute)+time.Minute)
	}
	c.X = timeLabels(span)

	peak := 0.0
	for _, s := range all {
		for _, p := range points {
			if v := s.value(p); !math.IsNaN(v) {
				peak, c.Empty = max(peak, v), ""
			}
		}
	}
	top := y.top(peak)
	for quarter := range 5 {
		c.Y = append(c.Y, y.label(top*float64(quarter)/4))
	}
	for _, s := range all {
		c.Lines = append(c.Lines, s.trace(points, now, span, top))
	}
	return c
}

// trace draws a series up to now, with gaps where it has no value.
func (s series) trace(points []point, now time.Time, span time.Duration, top float64) line {
	var path, area, run strings.Builder
	for i, p := range points {
		v := s.value(p)
		if math.IsNaN(v) {
			continue
		}
		x, y := plotWidth*(1-float64(now.Sub(p.At))/float64(span)), plotHeight*(1-v/top)
		if run.Len() == 0 {
			// A point stands for the time before it. Drawing that lets a lone one show.
			from := max(0, x-plotWidth*float64(sampleEvery)/float64(span))
			fmt.Fprintf(&path, "M%.0f,%.1f", from, y)
			fmt.Fprintf(&area, "M%.0f,%dV%.1f", from, plotHeight, y)
		}
		fmt.Fprintf(&run, " %.0f,%.1f", x, y)
		if i == len(points)-1 || math.IsNaN(s.value(points[i+1])) {
			path.WriteString(run.String())
			fmt.Fprintf(&area, "L%sV%dZ", run.String(), plotHeight)
			run.Reset()
		}
	}
	return line{s.name, s.colour, path.String(), area.String()}
}

func timeLabels(span time.Duration) (labels []string) {
	unit, name, step := time.Minute, "min", time.Minute
	if span == time.Minute {
		unit, name, step = time.Second, "s", 15*time.Second
	}
	for ago := span; ago > 0; ago -= step {
		labels = append(labels, fmt.Sprintf("−%d %s", ago/unit, name))
	}
	return append(labels, "now")
}

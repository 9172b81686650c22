package monitor

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// longestText is the number of bytes of a key or a name that are shown.
const longestText = 128

// plain returns a key or a name as text that shows what it holds. Whatever is invisible, reorders its neighbours or is
// not UTF-8 becomes a Go escape, and so does a backslash, so that no key can pass for another. A long one is cut.
func plain(s string) string {
	if s == "" {
		return `""`
	}
	var text strings.Builder
	for i := 0; i < len(s); {
		if i >= longestText {
			fmt.Fprintf(&text, "… (%s bytes)", whole(int64(len(s))))
			break
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		char := s[i : i+size]
		switch {
		case r == ' ' && (i == 0 || i == len(s)-1):
			text.WriteString(`\x20`)
		case r == '\\' || r == utf8.RuneError || !unicode.IsPrint(r) || unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r):
			quoted := strconv.QuoteToASCII(char)
			text.WriteString(quoted[1 : len(quoted)-1])
		default:
			text.WriteString(char)
		}
		i += size
	}
	return text.String()
}

// whole returns a count with its thousands apart.
func whole(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// scaled returns v to three figures, in the first unit that leaves it under a thousand. Each unit is base times the last.
func scaled(v, base float64, units ...string) string {
	for v >= 999.5 && len(units) > 1 {
		v, units = v/base, units[1:]
	}
	places := 100.0
	if v >= 100 {
		places = 1
	} else if v >= 10 {
		places = 10
	}
	return strconv.FormatFloat(math.Round(v*places)/places, 'f', -1, 64) + units[0]
}

func short(v float64) string { return scaled(v, 1000, "", "k", "M", "G") }

func size(bytes float64) string { return scaled(bytes, 1024, " B", " KiB", " MiB", " GiB", " TiB") }

// latency returns a time that a millisecond clock measured.
func latency(d time.Duration) string {
	if d < time.Millisecond {
		return "<1 ms"
	}
	return scaled(float64(d.Milliseconds()), 1000, " ms", " s")
}

// percent rounds a share so that only none is 0% and only all is 100%.
func percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share < 1:
		share = min(share, 0.999)
	}
	return strconv.FormatFloat(math.Round(share*1000)/10, 'f', -1, 64) + "%"
}

// ratio returns part over all, and 0 if there is nothing.
func ratio[N int64 | float64](part, all N) float64 {
	if all <= 0 {
		return 0
	}
	return float64(part) / float64(all)
}

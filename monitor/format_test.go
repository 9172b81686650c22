package monitor

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestPlainShowsWhatAKeyHolds(t *testing.T) {
	for key, want := range map[string]string{
		"user:42 é 用户 \"שלום\"":     "user:42 é 用户 \"שלום\"",
		"":                          `""`,
		" padded ":                  `\x20padded\x20`,
		"a\x00\n\x7f":               `a\x00\n\x7f`,
		`a\x00`:                     `a\\x00`,
		"\xff\xe2\x80":              `\xff\xe2\x80`,
		"\u202eabc\u200f\u3164":     `\u202eabc\u200f\u3164`,
		strings.Repeat("用", 10_000): strings.Repeat("用", 43) + "… (30,000 bytes)",
	} {
		assert.Equal(t, want, plain(key))
	}
}

func TestFiguresAreRoundedWithTheirUnits(t *testing.T) {
	assert.Equal(t, []string{"999", "1,000", "-123,456"}, []string{whole(999), whole(1000), whole(-123456)})
	assert.Equal(t, []string{"0", "0.25", "1k", "12.3k", "5M"}, []string{short(0), short(0.25), short(999.7), short(12345), short(5e6)})
	assert.Equal(t, []string{"512 B", "1.5 KiB", "64 MiB"}, []string{size(512), size(1536), size(64 << 20)})
	assert.Equal(t, []string{"<1 ms", "1.5 s"}, []string{latency(time.Microsecond), latency(1500 * time.Millisecond)})
	assert.Equal(t, []string{"0%", "<0.1%", "99.9%", "100%"}, []string{percent(0), percent(1e-6), percent(0.99999), percent(1)})
}

package glob_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/seawall/seawall/internal/glob"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern       string
		match, reject []string
	}{
		{"", []string{""}, []string{"a"}},
		{"*", []string{"", "a/b", "\x00"}, nil},
		{"**", []string{"a"}, []string{""}},
		{"a**", []string{"a", "ab"}, []string{"ba", "A"}},
		{"*ab*c", []string{"abc", "aabcbc"}, []string{"abcb"}},
		{"?", []string{"\xff"}, []string{"", "é"}},
		{"[ab]", []string{"a", "b"}, []string{"c", "ab"}},
		{"[^ab]", []string{"c", "^"}, []string{"a", ""}},
		{"[!a]", []string{"!", "a"}, []string{"b"}},
		{"[a-c]", []string{"a", "c"}, []string{"-", "d"}},
		{"[c-a]", []string{"b"}, []string{"d"}},
		{"[-a]", []string{"-", "a"}, []string{"A"}},
		{"[a-]", []string{"]", "_", "a"}, []string{"-"}},
		{"[a-\xff]", []string{"\x00", "A", "\xff"}, []string{"b"}},
		{"[*]", []string{"*"}, []string{"a"}},
		{"[]", nil, []string{"", "]", "[]"}},
		{"[^]", []string{"a"}, []string{""}},
		{"[", nil, []string{"", "["}},
		{"[^", []string{"a"}, []string{""}},
		{"[ab", []string{"b"}, []string{"[ab"}},
		{"[a-", []string{"a", "-"}, []string{"b"}},
		{`[\]]`, []string{"]"}, []string{`\]`}},
		{`[a\-c]`, []string{"-"}, []string{"b"}},
		{`[\`, []string{`\`}, []string{"["}},
		{`\*\a`, []string{"*a"}, []string{"xa"}},
		{`a\`, []string{`a\`}, []string{"a"}},
	} {
		for _, s := range c.match {
			assert.True(t, glob.Match(c.pattern, s), "%q should match %q", c.pattern, s)
		}
		for _, s := range c.reject {
			assert.False(t, glob.Match(c.pattern, s), "%q should not match %q", c.pattern, s)
		}
	}
}

func TestManyStarsDoNotExplode(t *testing.T) {
	as := strings.Repeat("a", 100_000)
	assert.True(t, glob.Match(strings.Repeat("*a", 100), as))
	assert.False(t, glob.Match(strings.Repeat("*a", 100)+"b", as))
	assert.True(t, glob.Match(strings.Repeat("*a", len(as)), as))
}

func TestAgreesWithRegexp(t *testing.T) {
	terms := rapid.SampledFrom([]string{"a", "b", "*", "?", "[ab]", "[^a]", "[b-c]"})
	translate := strings.NewReplacer("*", ".*", "?", ".")
	rapid.Check(t, func(t *rapid.T) {
		pattern := strings.Join(rapid.SliceOfN(terms, 0, 6).Draw(t, "pattern"), "")
		re := regexp.MustCompile("^" + translate.Replace(pattern) + "$")
		for _, s := range rapid.SliceOfN(rapid.StringMatching("[abc]{1,7}"), 20, 20).Draw(t, "keys") {
			require.Equal(t, re.MatchString(s), glob.Match(pattern, s), s)
		}
	})
}

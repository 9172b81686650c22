package doctest

import (
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

var (
	link       = regexp.MustCompile(`(?:\]\(|^\[[^\]^]+\]:\s+|\b(?:src|srcset|href)=")([^\s)"]+)`)
	linkTarget = regexp.MustCompile(`\]\([^)]*\)`)
	codeSpan   = regexp.MustCompile("`[^`]*`")
	heading    = regexp.MustCompile(`^#{1,6}\s+(.*\S)`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// anchors names the headings as GitHub does.
func (p page) anchors() map[string]bool {
	anchors := map[string]bool{}
	for _, line := range p.prose {
		if title := heading.FindStringSubmatch(line); title != nil {
			text := notInSlug.ReplaceAllString(linkTarget.ReplaceAllString(title[1], ""), "")
			slug := strings.ReplaceAll(strings.ToLower(text), " ", "-")
			anchor := slug
			for n := 1; anchors[anchor]; n++ {
				anchor = fmt.Sprintf("%s-%d", slug, n)
			}
			anchors[anchor] = true
		}
	}
	return anchors
}

func brokenLinks(t *testing.T, files fs.FS) (broken []string) {
	pages := readPages(t, files)
	leads := func(from, to string) bool {
		target, err := url.Parse(to)
		if err != nil || target.IsAbs() {
			return err == nil
		}
		file := from
		if target.Path != "" {
			file = path.Join(path.Dir(from), target.Path)
		}
		if p, ok := pages[file]; ok && target.Fragment != "" {
			return p.anchors()[target.Fragment]
		}
		_, err = fs.Stat(files, file)
		return err == nil
	}
	for _, p := range pages {
		for i, line := range p.prose {
			for _, found := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, ""), -1) {
				if !leads(p.path, found[1]) {
					broken = append(broken, fmt.Sprintf("%s:%d: nothing is at %s", p.path, i+1, found[1]))
				}
			}
		}
	}
	return broken
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, problem := range brokenLinks(t, repository()) {
		t.Error(problem)
	}
}

func TestABrokenLinkIsReportedWithItsLine(t *testing.T) {
	files := fstest.MapFS{
		"README.md": {Data: []byte(strings.Join([]string{
			"[good](docs/a.md#the-get-call) [good](docs/a.md#the-get-call-1) [good](https://example.com/a) `f[T](x)`",
			"[bad](docs/b.md)",
			"[bad](docs/a.md#comment)",
			`<img src="chart.svg">`,
		}, "\n"))},
		"docs/a.md": {Data: []byte("# The `Get` call\n## The Get call!\n```sh\n# comment\n```\n[good](../README.md) [bad](#put)")},
	}
	assert.ElementsMatch(t, []string{
		"README.md:2: nothing is at docs/b.md",
		"README.md:3: nothing is at docs/a.md#comment",
		"README.md:4: nothing is at chart.svg",
		"docs/a.md:6: nothing is at #put",
	}, brokenLinks(t, files))
}

package doctest

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const root = "../.."

// A page is a Markdown file.
type page struct {
	path   string   // from the root
	prose  []string // its lines, with those of code blocks left empty
	blocks []block  // of Go
}

type block struct {
	path string
	line int // of the code's first
	code string
}

var fence = regexp.MustCompile("^\\s*(```+|~~~+)\\s*(\\w*)")

func parsePage(path, text string) page {
	p := page{path: path, prose: strings.Split(text, "\n")}
	var open string
	var isGo bool
	for i, line := range p.prose {
		switch mark := fence.FindStringSubmatch(line); {
		case open == "" && mark == nil:
			continue
		case open == "":
			open, isGo = mark[1], mark[2] == "go" || mark[2] == "golang"
			if isGo {
				p.blocks = append(p.blocks, block{path: path, line: i + 2})
			}
		case mark != nil && strings.HasPrefix(mark[1], open):
			open = ""
		case isGo:
			p.blocks[len(p.blocks)-1].code += line + "\n"
		}
		p.prose[i] = ""
	}
	return p
}

// readPages lists every directory, so go test does not reuse a result once any package has changed.
func readPages(t *testing.T, files fs.FS) map[string]page {
	pages := map[string]page{}
	require.NoError(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case path.Ext(name) != ".md":
			return nil
		}
		text, err := fs.ReadFile(files, name)
		pages[name] = parsePage(name, string(text))
		return err
	}))
	require.Contains(t, pages, "README.md")
	return pages
}

func repository() fs.FS { return os.DirFS(root) }

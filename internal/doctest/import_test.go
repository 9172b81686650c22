package doctest

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const modulePath = "github.com/seawall/seawall"

var packageName = regexp.MustCompile("([`*])([a-z/]+)[`*]")

// layers returns the row of each directory in the architecture's table of packages.
func layers(t *testing.T, files fs.FS) map[string]int {
	text, err := fs.ReadFile(files, "docs/architecture.md")
	require.NoError(t, err)
	rows := map[string]int{}
	section, _, _ := strings.Cut(string(text), "## How a read travels")
	for row, line := range strings.Split(section, "\n") {
		if cells := strings.Split(line, "|"); len(cells) > 2 {
			for _, name := range packageName.FindAllStringSubmatch(cells[1], -1) {
				switch {
				case name[1] == "*":
					rows["internal/"+name[2]] = row
				case name[2] == "seawall":
					rows["."] = row
				default:
					rows[name[2]] = row
				}
			}
		}
	}
	return rows
}

func TestImportsPointDownTheArchitecturesTable(t *testing.T) {
	files := repository()
	rows, seen := layers(t, files), map[string]bool{}
	require.NoError(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "bench" || name == "examples" || name == ".git" && entry.IsDir() || entry.Name() == "testdata":
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(files, name)
		require.NoError(t, err)
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		require.NoError(t, err)
		dir := path.Dir(name)
		seen[dir] = true
		assert.NotZero(t, rows[dir], "%s is not in the table", dir)
		for _, spec := range file.Imports {
			if rest, own := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), modulePath); own {
				assert.GreaterOrEqual(t, rows[path.Clean("."+rest)], rows[dir], "%s imports %s", name, spec.Path.Value)
			}
		}
		return nil
	}))
	for dir := range rows {
		assert.True(t, seen[dir], "the table has %s, which is no package", dir)
	}
}

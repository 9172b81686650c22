package doctest

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const preludePath = "testdata/prelude.go"

var (
	leadingImports = regexp.MustCompile(`^(\s*import\s*(\([^)]*\)|[^\n]*)\n)*`)
	unused         = regexp.MustCompile(`^declared and not used|imported (as \w+ )?and not used`)
)

// A checker type-checks blocks against the compiled packages.
type checker struct {
	fset     *token.FileSet
	prelude  *ast.File
	exports  map[string]string // from an import path to the compiler's file
	importer types.Importer
}

func newChecker(t *testing.T) *checker {
	c := &checker{fset: token.NewFileSet(), exports: map[string]string{}}
	c.importer = importer.ForCompiler(c.fset, "gc", func(path string) (io.ReadCloser, error) {
		if c.exports[path] == "" {
			if err := c.compile(path); err != nil {
				return nil, err
			}
		}
		return os.Open(c.exports[path])
	})
	var err error
	c.prelude, err = parser.ParseFile(c.fset, preludePath, nil, 0)
	require.NoError(t, err)
	var paths []string
	for _, spec := range c.prelude.Imports {
		paths = append(paths, strings.Trim(spec.Path.Value, `"`))
	}
	require.NoError(t, c.compile(paths...))
	require.Empty(t, slices.DeleteFunc(c.typeErrors(c.prelude), isUnused))
	return c
}

func (c *checker) compile(paths ...string) error {
	var stderr strings.Builder
	list := exec.Command("go", append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...)
	list.Stderr = &stderr
	out, err := list.Output()
	if err != nil {
		return fmt.Errorf("%w: %s", err, &stderr)
	}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		c.exports[path] = file
	}
	return nil
}

func (c *checker) typeErrors(files ...*ast.File) (problems []types.Error) {
	config := types.Config{Importer: c.importer, Error: func(err error) {
		// A message that begins with a tab only points to a second place for the one before it.
		if problem, _ := errors.AsType[types.Error](err); !strings.HasPrefix(problem.Msg, "\t") {
			problems = append(problems, problem)
		}
	}}
	_, _ = config.Check("block", c.fset, files, nil) // it returns the first of problems
	return problems
}

func isUnused(problem types.Error) bool { return unused.MatchString(problem.Msg) }

// parseFragment makes a file of a fragment, with the prelude's imports beside its own.
func (c *checker) parseFragment(b block) (*ast.File, error) {
	own := leadingImports.FindString(b.code)
	var imports strings.Builder
	for _, spec := range c.prelude.Imports {
		if !strings.Contains(own, spec.Path.Value) {
			imports.WriteString("import " + spec.Path.Value + "\n")
		}
	}
	head := "package " + c.prelude.Name.Name + "\n" + imports.String() + b.at(0) + own
	rest := b.at(strings.Count(own, "\n")) + b.code[len(own):]
	if file, err := parser.ParseFile(c.fset, "", head+rest, 0); err == nil {
		return file, nil
	}
	return parser.ParseFile(c.fset, "", head+"func _() error {\n"+rest+"return nil }", 0)
}

// at returns the directive that places what follows it so many lines into the block.
func (b block) at(lines int) string {
	return "//line " + b.path + ":" + strconv.Itoa(b.line+lines) + ":1\n"
}

// check returns what is wrong with a block, each problem beginning with its file and line.
func (c *checker) check(b block) (problems []string) {
	_, err := parser.ParseFile(c.fset, "", b.code, parser.PackageClauseOnly)
	whole := err == nil
	var file *ast.File
	if whole {
		file, err = parser.ParseFile(c.fset, "", b.at(0)+b.code, 0)
	} else {
		file, err = c.parseFragment(b)
	}
	if err != nil {
		return []string{err.Error()}
	}
	files := []*ast.File{file}
	if !whole {
		files = append(files, c.prelude) // last, so that a name which both declare is the block's
	}
	for _, problem := range c.typeErrors(files...) {
		if whole || !isUnused(problem) && c.fset.Position(problem.Pos).Filename != preludePath {
			problems = append(problems, problem.Error())
		}
	}
	return problems
}

func TestGoBlocks(t *testing.T) {
	c := newChecker(t)

	t.Run("compile", func(t *testing.T) {
		pages := readPages(t, repository())
		require.NotEmpty(t, pages["README.md"].blocks)
		for _, p := range pages {
			for _, b := range p.blocks {
				for _, problem := range c.check(b) {
					t.Error(problem)
				}
			}
		}
	})

	t.Run("with a mistake are reported with their line", func(t *testing.T) {
		for code, want := range map[string]string{
			"v, err := c.Get(\"a\")":                            "",
			"type User struct{ Age int }\nvar _ = User{Age: 1}": "",
			"import \"time\"\nimport \"sort\"\nsort.Ints(nil)":  "",
			"v, err := c.Get(\"a\")\nerr = c.Set(\"a\", 1, 0)":  `^a\.md:4:\d+: cannot use 1`,
			"import \"sort\"\n\nc.Fetch()":                      `^a\.md:5:\d+: c\.Fetch undefined`,
			"func f() {\n_ = seawall.Options{Size: 1}\n}":       `^a\.md:4:\d+: unknown field Size`,
			"v := )": `^a\.md:3:\d+: expected operand`,
			"package main\nfunc main() { c.Close() }":     `^a\.md:4:\d+: undefined: c`,
			"package main\nimport \"os\"\nfunc main() {}": `^a\.md:4:\d+: "os" imported and not used`,
		} {
			problems := c.check(parsePage("a.md", "# Title\n```go\n"+code+"\n```").blocks[0])
			if want == "" {
				assert.Empty(t, problems, code)
			} else if assert.Len(t, problems, 1, code) {
				assert.Regexp(t, want, problems[0])
			}
		}
	})
}

package scripting

import (
	"strconv"
	"strings"

	"github.com/seawall/seawall/internal/command"
)

// flags are what a script or function declares about itself. Only noWrites has an effect here: the others are about
// clusters, replicas and a server that is over its memory limit.
type flags uint8

const noWrites flags = 1

// flagNames are in the order of the flags' bits.
var flagNames = [...]string{"no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys"}

// flagNamed returns 0 for an unknown name.
func flagNamed(name string) flags {
	for i, known := range flagNames {
		if name == known {
			return 1 << i
		}
	}
	return 0
}

func (f flags) names() (names []string) {
	for i, name := range flagNames {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// cutShebang returns the words of the first line, and the rest. That begins with the line break, so lines keep their
// numbers.
func cutShebang(source string) (words []string, body string, ok bool) {
	end := strings.IndexByte(source, '\n')
	if end < 0 {
		return nil, "", false
	}
	words = strings.Fields(source[:end])
	for i, word := range words {
		if before, quoted, found := strings.Cut(word, `"`); found {
			if plain, err := strconv.Unquote(`"` + quoted); err == nil {
				words[i] = before + plain
			}
		}
	}
	return words, source[end:], true
}

// scriptHeader reads the shebang of a script that has one.
func scriptHeader(source string) (f flags, body string, err error) {
	words, body, ok := cutShebang(source)
	if !ok {
		return 0, "", command.Error("ERR Invalid script shebang")
	} else if words[0] != "#!lua" {
		return 0, "", command.Errorf("ERR Unexpected engine in script shebang: %s", words[0])
	}
	for _, word := range words[1:] {
		list, ok := strings.CutPrefix(word, "flags=")
		if !ok {
			return 0, "", command.Errorf("ERR Unknown lua shebang option: %s", word)
		} else if list == "" {
			continue
		}
		for name := range strings.SplitSeq(list, ",") {
			if flagNamed(name) == 0 {
				return 0, "", command.Errorf("ERR Unexpected flag in script shebang: %s", name)
			}
			f |= flagNamed(name)
		}
	}
	return f, body, nil
}

// libraryHeader reads the shebang of a library.
func libraryHeader(source string) (name, body string, err error) {
	if !strings.HasPrefix(source, "#!") {
		return "", "", command.Error("ERR Missing library metadata")
	}
	words, body, ok := cutShebang(source)
	if !ok {
		return "", "", command.Error("ERR Invalid library metadata")
	}
	named := false
	for _, word := range words[1:] {
		key, value, found := strings.Cut(word, "=")
		if !found || !strings.EqualFold(key, "name") {
			return "", "", command.Errorf("ERR Invalid metadata value given: %s", word)
		} else if named {
			return "", "", command.Error("ERR Invalid metadata value, name argument was given multiple times")
		}
		name, named = value, true
	}
	switch engine := words[0][len("#!"):]; {
	case !named:
		return "", "", command.Error("ERR Library name was not given")
	case !validName(name):
		return "", "", command.Error(errName)
	case !strings.EqualFold(engine, "lua"):
		return "", "", command.Errorf("ERR Engine '%s' not found", engine)
	}
	return name, body, nil
}

const errName = "ERR Library names can only contain letters, numbers, or underscores(_) and must be at least one character long"

func validName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
}

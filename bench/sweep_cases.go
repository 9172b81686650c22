package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seawall/seawall/types"
)

const sweepPrefix = "Sweep "

type sweepDB = types.Commands

// sweepData is some keys, of which k is the main one and k2 shares half of its elements, and the rows that use them.
// Results are stored in d.
type sweepData struct {
	name string
	// each makes element i, and then finishes the data.
	each func(i int) string
	then string
	rows []sweepRow
}

// A sweepRow is a command, followed by any that put its data back, and the same as Go calls.
type sweepRow struct {
	flat bool // its cost should hardly depend on the size of the data
	// commands has "; " between them, ~ before one whose reply varies or has another shape in Go, and the $ words of parse.
	commands string
	// call adds up the sizes of its results.
	call func(c sweepDB) int64
}

const anySize, oneSize = true, false

type sweepCase struct {
	sweepRow
	name string
	data *sweepData
	size *sweepSize
}

// sweepSize has the arguments that depend on the number of elements.
type sweepSize struct {
	n, half                      int64
	first, mid, tenth, last, new string // members; tenth ends the ten that begin at mid, and new is absent
	dump                         string // of k
}

const (
	sweepValue = "a-value-of-thirty-bytes-or-so."
	sweepYear  = 4102444800 // 2100, in Unix seconds
	sweepTTL   = time.Hour
)

// sweepMember has 20 to 40 bytes, and sorts as i does.
func sweepMember(i int) string {
	return fmt.Sprintf("member:%08d:%s", i, "abcdefghijklmnopqrstuvwx"[:4+i*8%21])
}

func sweepCases(n int, flatOnly bool) (cases []sweepCase) {
	x := &sweepSize{
		n: int64(n), half: int64(n / 2),
		first: sweepMember(0), mid: sweepMember(n / 2), tenth: sweepMember(n/2 + 9), last: sweepMember(n - 1), new: sweepMember(n/2) + "+",
	}
	for _, data := range slices.Concat(x.keyData(), x.stringData(), x.hashData(), x.listData(), x.setData(), x.sortedData(), x.streamData()) {
		for _, r := range data.rows {
			if r.flat || !flatOnly {
				first, _, _ := strings.Cut(strings.TrimPrefix(r.commands, "~"), ";")
				cases = append(cases, sweepCase{r, fmt.Sprintf("%s%s (%s %s)", sweepPrefix, first, commas(n), data.name), data, x})
			}
		}
	}
	return cases
}

func (x *sweepSize) parse(commands string) (parsed [][]string) {
	for text := range strings.SplitSeq(commands, "; ") {
		args := strings.Fields(strings.TrimPrefix(text, "~"))
		for i, arg := range args {
			args[i] = os.Expand(arg, x.word)
		}
		parsed = append(parsed, args)
	}
	return parsed
}

func (x *sweepSize) word(name string) string {
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	return map[string]string{
		"first": x.first, "mid": x.mid, "tenth": x.tenth, "last": x.last, "new": x.new, "v": sweepValue, "dump": x.dump,
		"n": number(x.n), "top": number(x.n - 1), "half": number(x.half), "half9": number(x.half + 9), "year": number(sweepYear),
	}[name]
}

func (d *sweepData) commands(x *sweepSize) (commands [][]string) {
	for i := 0; d.each != nil && i < int(x.n); i++ {
		commands = append(commands, x.parse(d.each(i))...)
	}
	if d.then != "" {
		commands = append(commands, x.parse(d.then)...)
	}
	return commands
}

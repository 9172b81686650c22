// Package change is the vocabulary in which a value that is edited in place reports its edits.
package change

import "errors"

// Op names an edit. Each kind of value numbers its own.
type Op uint8

// Change is one primitive edit. What its fields mean is up to the Op. It holds no time or randomness of its own: made
// on an equal value, it has an equal result. Apply keeps none of its strings, but copies what it needs.
type Change struct {
	Op   Op
	A, B string
	N, M int64
}

// ErrMalformed is Apply's answer to a change that no value of its kind could have recorded.
var ErrMalformed = errors.New("the change does not fit the value")

// Recorder collects what a value's edits did. A value's methods take a nil *Recorder when nobody is listening, and
// then build no Change.
type Recorder struct {
	// Inverses, applied last to first, put the value back as it was.
	Inverses []Change
	// Journal, if set, is given the changes that repeat the edits.
	Journal func(Change)
}

// Redo records a change that repeats the edit being made. Its strings need only be valid during the call.
func (r *Recorder) Redo(c Change) {
	if r.Journal != nil {
		r.Journal(c)
	}
}

// Undo records a change that takes back the edit being made. Its strings are kept, so they must not be views of memory
// that the value will overwrite.
func (r *Recorder) Undo(c Change) { r.Inverses = append(r.Inverses, c) }

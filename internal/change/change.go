// Package change is the vocabulary in which a value that is edited in place reports its edits.
package change

// Op names an edit. Each kind of value has its own.
type Op uint8

// Change is one primitive edit. What its fields mean is up to the Op. Its strings are kept, so they must never alias
// memory that the value will overwrite.
type Change struct {
	Op   Op
	A, B string
	N, M int64
}

// Recorder collects what a value's edits did. A value's methods take a nil *Recorder when nobody is listening, and
// then build no Change.
type Recorder struct {
	// Inverses, applied last to first, put the value back as it was.
	Inverses []Change
}

// Undo records a change that takes back the edit being made.
func (r *Recorder) Undo(c Change) { r.Inverses = append(r.Inverses, c) }

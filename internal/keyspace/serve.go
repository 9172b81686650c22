package keyspace

import (
	"cmp"
	"errors"
	"slices"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
)

// A change of a key makes its waiters due for a turn, and its writer gives them those once it has unlocked. Others get
// in between, so the order is kept by one rule: nobody has a turn while an earlier waiter on any of its keys is due.
// Whoever finds such a one gives it its turn first.

func (ks *Keyspace) enlist(w *waiter) {
	w.arrival, w.lines = ks.arrivals.Add(1), make([]*line, 0, len(w.Keys))
	for _, key := range w.Keys {
		if l := ks.join(key); len(l.waiters) == 0 || l.waiters[len(l.waiters)-1] != w {
			l.waiters, w.lines = append(l.waiters, w), append(w.lines, l)
			if w.Eager {
				l.eager++
			}
		}
	}
}

// finish ends a wait. A waiter in the middle of a line is taken out later, with others, so that leaving takes constant time.
func (ks *Keyspace) finish(w *waiter, err error) {
	w.err, w.Try, w.ctx = err, nil, nil
	w.over.Store(true)
	w.wake()
	for _, l := range w.lines {
		for l.gone++; len(l.waiters) > 0 && l.waiters[0].over.Load(); l.gone-- {
			l.waiters[0], l.waiters = nil, l.waiters[1:]
		}
		if l.gone > len(l.waiters)/2 {
			l.waiters, l.gone = slices.DeleteFunc(l.waiters, func(w *waiter) bool { return w.over.Load() }), 0
		}
		if w.Eager {
			l.eager--
		}
		ks.tidy(l)
	}
}

func (w *waiter) passTurn() {
	for _, l := range w.lines {
		l.turn = max(l.turn, w.arrival+1)
	}
}

// due returns the first waiter that is due in l, or nil. The line's shard is locked.
func (ks *Keyspace) due(l *line) *waiter {
	if len(l.waiters) == 0 {
		return nil
	}
	kind := kindOf(find(ks.space.Shard(l.hash), l.hash, l.key))
	if kind == cell.None && l.eager == 0 {
		return nil
	}
	i, _ := slices.BinarySearchFunc(l.waiters, l.turn, func(w *waiter, turn uint64) int { return cmp.Compare(w.arrival, turn) })
	for _, w := range l.waiters[i:] {
		if (w.Kind == kind || w.Eager) && !w.over.Load() {
			return w
		}
		l.turn = w.arrival + 1
	}
	return nil
}

// A server gives waiters their turns. It holds no shard between them, and does not recurse along a chain of moves.
type server struct {
	ks    *Keyspace
	self  *waiter // the one whose goroutine this is: it has a turn even if it is not due
	lines []*line // to be served, in order
}

func (ks *Keyspace) serve(lines ...*line) {
	s := server{ks: ks, lines: lines}
	s.run()
}

// serveAll serves lines of any databases, in their order.
func serveAll(lines []*line) {
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && lines[n].ks == lines[0].ks {
			n++
		}
		lines[0].ks.serve(lines[:n:n]...)
		lines = lines[n:]
	}
}

// run serves the lines until nobody in them is due, or the cache is closed.
func (s *server) run() {
	for len(s.lines) > 0 {
		w, err := s.next()
		if w != nil {
			err = s.giveTurn(w)
		}
		if errors.Is(err, errs.ErrReentrant) {
			go s.ks.serve(slices.Clone(s.lines)...) // the writer is inside a transaction that may hold what the waiter needs
		}
		if err != nil {
			return
		}
	}
}

// next returns who is due in the first line, or else is done with that line.
func (s *server) next() (*waiter, error) {
	sh := s.ks.space.Shard(s.lines[0].hash)
	if err := sh.Lock(); err != nil {
		return nil, err
	}
	defer sh.Unlock()
	w := s.ks.due(s.lines[0])
	if w == nil {
		s.lines = s.lines[1:]
	}
	return w, nil
}

// giveTurn gives w its turn, after those who must have theirs first.
func (s *server) giveTurn(w *waiter) error {
	for stack := append(make([]*waiter, 0, 4), w); len(stack) > 0; {
		first, err := s.attempt(stack[len(stack)-1])
		switch {
		case err != nil:
			return err
		case first != nil:
			stack = append(stack, first)
		default:
			stack = stack[:len(stack)-1]
		}
	}
	return nil
}

// attempt gives w its turn, or returns an earlier waiter that is due.
func (s *server) attempt(w *waiter) (first *waiter, err error) {
	if w.over.Load() {
		return nil, nil
	}
	tx := s.ks.newTx()
	tx.held = w.shards
	defer tx.end(new(error)) // it is the waiter who waits for the journal
	if err := tx.begin(); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.over.Load() {
		return nil, nil
	}
	if err := w.ctx.Err(); err != nil {
		s.ks.finish(w, err)
		return nil, nil
	}
	isDue := w == s.self
	for _, l := range w.lines {
		if first = s.ks.due(l); first != nil && first.arrival < w.arrival {
			return first, nil
		}
		isDue = isDue || first == w
	}
	if isDue {
		w.passTurn()
		if over, err := tx.try(w.Wait); over {
			w.receipt = tx.receipt
			s.ks.finish(w, err)
		}
		tx.receipt = receipt{}
		s.lines, tx.ready = append(s.lines, tx.ready...), nil
	}
	return nil, nil
}

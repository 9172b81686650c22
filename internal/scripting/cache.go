package scripting

import (
	"container/list"
	"sync"
)

// The bounds of the script cache. A compiled script takes a few times the bytes of its source.
const (
	maxScripts     = 10_000
	maxScriptBytes = 16 << 20
)

// A scriptCache forgets the least recently used of the scripts that EVAL brought, and those that SCRIPT LOAD brought
// only when there are no others. The newest script always stays.
type scriptCache struct {
	mu                sync.Mutex
	bySHA, bySource   map[string]*cached
	evaluated, loaded list.List // of *cached, the most recently used first
	bytes             int
}

type cached struct {
	program *Program
	queue   *list.List
	place   *list.Element
}

func (c *cached) use() *Program {
	if c == nil {
		return nil
	}
	c.queue.MoveToFront(c.place)
	return c.program
}

// find returns the script with this digest, or nil.
func (s *scriptCache) find(sha string) *Program {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bySHA[sha].use()
}

// compile returns the script of this source, and caches it.
func (s *scriptCache) compile(source string, load bool) (p *Program, err error) {
	s.mu.Lock()
	p = s.bySource[source].use()
	s.mu.Unlock()
	if p != nil && !load {
		return p, nil
	} else if p == nil {
		if p, err = Compile(source); err != nil {
			return nil, err
		}
	}
	s.add(p, load)
	return p, nil
}

func (s *scriptCache) add(p *Program, load bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bySHA == nil {
		s.bySHA, s.bySource = map[string]*cached{}, map[string]*cached{}
	}
	if old := s.bySHA[p.sha]; old != nil {
		load = load || old.queue == &s.loaded
		s.remove(old)
	}
	for len(s.bySHA) >= maxScripts || len(s.bySHA) > 0 && s.bytes+len(p.source) > maxScriptBytes {
		oldest := s.evaluated.Back()
		if oldest == nil {
			oldest = s.loaded.Back()
		}
		victim, _ := oldest.Value.(*cached)
		s.remove(victim)
	}
	c := &cached{program: p, queue: &s.evaluated}
	if load {
		c.queue = &s.loaded
	}
	c.place = c.queue.PushFront(c)
	s.bySHA[p.sha], s.bySource[p.source] = c, c
	s.bytes += len(p.source)
}

func (s *scriptCache) remove(c *cached) {
	c.queue.Remove(c.place)
	delete(s.bySHA, c.program.sha)
	delete(s.bySource, c.program.source)
	s.bytes -= len(c.program.source)
}

func (s *scriptCache) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bySHA, s.bySource, s.bytes = nil, nil, 0
	s.evaluated.Init()
	s.loaded.Init()
}

func (s *scriptCache) size() (scripts, bytes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.bySHA), s.bytes
}

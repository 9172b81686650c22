package seawall

import (
	"fmt"
	"io"
	"sync/atomic"

	"github.com/seawall/seawall/persist/disk"
)

// Restore is [Open] for a cache that begins with the contents of a backup. If options has a Dir, that must hold no data
// yet, and has the backup's when Restore returns.
func Restore(backup io.Reader, options Options) (*Cache, error) {
	if backup == nil {
		return nil, fmt.Errorf("%w: the backup is nil", ErrInvalid)
	}
	return open(options, backup)
}

// recover fills a new cache from a backup, if that is not nil, or else from its directory.
func (c *Cache) recover(options Options, backup io.Reader) (err error) {
	s := c.keys().Store()
	s.Pause()
	state := &recovery{State: c.state}
	if backup != nil {
		if err := disk.Restore(backup, state); err != nil {
			return err
		}
		state.restored = true
	}
	if options.Dir == "" {
		s.Resume(nil)
		return nil
	}
	config := disk.Config{Path: options.Dir, Options: options.Persist, Clock: s.Clock(), Logger: s.Logger()}
	if c.dir, err = disk.Open(config, state); state.occupied.Load() {
		return fmt.Errorf("%w: Options.Dir: %s already holds data; restore into an empty directory", ErrInvalid, options.Dir)
	} else if err != nil {
		return err
	}
	if backup != nil { // before Resume, whose expiries and evictions would be logged for keys that the directory lacks
		if err := c.dir.Save(); err != nil {
			_ = c.dir.Close() // it can only repeat err
			return err
		}
	}
	s.Resume(c.dir)
	c.dir.Start()
	return nil
}

// A recovery is a cache's state that refuses to mix a directory's data into a backup's.
type recovery struct {
	disk.State
	restored bool
	occupied atomic.Bool
}

func (r *recovery) Apply(payload []byte) error {
	if r.restored {
		r.occupied.Store(true)
		return ErrInvalid
	}
	return r.State.Apply(payload)
}

// Save writes a snapshot to the cache's directory, and drops the log before it. Writers go on meanwhile. Without a Dir
// it returns ErrInvalid.
func (c *Cache) Save() error {
	if c.dir == nil {
		return fmt.Errorf("%w: Save needs Options.Dir; Backup writes a snapshot anywhere", ErrInvalid)
	}
	if err := c.keys().Store().CheckNotHolding(); err != nil {
		return err
	}
	return c.dir.Save()
}

// Backup writes the keys, locks and stored maps of one instant to w, for [Restore]. Writers go on meanwhile.
func (c *Cache) Backup(w io.Writer) error {
	if w == nil {
		return fmt.Errorf("%w: the writer is nil", ErrInvalid)
	}
	return disk.Backup(w, c.state)
}

// Health returns nil while the cache is open and what it is given reaches its directory, and else ErrClosed or an
// ErrPersist that names the cause. A cache whose log has failed answers reads and refuses writes, until one of the
// snapshots that it keeps trying has succeeded.
func (c *Cache) Health() error {
	if len(c.keys().Store().Spaces()) == 0 {
		return ErrClosed
	}
	if c.dir == nil {
		return nil
	}
	return c.dir.Health()
}

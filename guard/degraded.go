package guard

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// taint notes that a load has read something that is not fresh, so that its own result is not fresh either.
func taint(ctx context.Context) {
	if reader := jobOf(ctx); reader != nil {
		reader.degraded.Store(true)
	}
}

func (l *Loader[K, V]) degrade(ctx context.Context) Origin {
	l.counts.backups.Inc()
	taint(ctx)
	return FromBackup
}

// patience returns how much of BackupAfter is left of a wait that began at since.
func (l *Loader[K, V]) patience(since int64) time.Duration {
	return l.config.BackupAfter - time.Duration(max(0, l.store.Now()-since))*time.Millisecond
}

// slow waits until the call or the read is BackupAfter old, and reports false if either ends sooner. Counting from the
// call's start spares each later caller the wait.
func (r *reading[K, V]) slow(t *ticket[K, V], early <-chan struct{}) bool {
	c := t.flight.call
	if c.over.Load() {
		return false
	}
	left := r.loader.patience(min(c.began, r.began))
	if left <= 0 {
		return true
	}
	late, timer := r.loader.after(left)
	defer timer.Stop()
	select {
	case <-late:
		return true
	case <-t.ended():
	case <-early:
	case <-r.ctx.Done():
	}
	return false
}

// rescue answers for a flight whose call failed.
func (l *Loader[K, V]) rescue(ctx context.Context, f *flight[K, V]) (Result[V], error) {
	cause := f.call.err
	if isPermanent(cause) {
		return Result[V]{}, cause
	}
	if e, now := l.live(f.hash, f.key); e != nil {
		return l.answer(ctx, e, now), nil
	}
	if l.config.Fallback == nil || l.closed.Load() {
		return Result[V]{}, cause
	}
	taint(ctx)
	var (
		value V
		err   error
	)
	if crash := l.shield("Fallback", func() { value, err = l.config.Fallback(ctx, f.key, cause) }); crash != nil {
		err = crash
	}
	switch {
	case err == nil:
		l.counts.fallbacks.Add(1)
		return Result[V]{Value: l.clone(value), Origin: FromFallback}, nil
	case isAbsent(err):
		return Result[V]{Origin: FromFallback}, errAbsent
	case !errors.Is(err, cause):
		err = fmt.Errorf("%w; and its Fallback: %w", cause, err)
	}
	return Result[V]{}, err
}

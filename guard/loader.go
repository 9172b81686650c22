package guard

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/codec"
	"github.com/seawall/seawall/internal/hot"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

// Loader is a read-through cache of one kind of value. It is safe for concurrent use.
type Loader[K comparable, V any] struct {
	store   *store.Store
	values  *store.Table[K, item[V]]
	config  Config[K, V]
	markers *store.Table[K, struct{}] // keys that the source does not have
	filter  *filter[K]                // nil without Bloom
	backend *tenant
	counts  *counts
	sharing *sharing[K, V]
	codec   *codec.Codec[K, V] // nil unless the values are saved for the next run

	// A key's value, marker and current flight change only under its stripe's lock, which comes before the backend's
	// and the store's. That orders every load against every invalidation.
	stripes  []stripe[K, V]
	spare    sync.Pool // of calls
	watchdog watchdog
	gatherer gatherer[K, V]
	lag      *lag         // nil without Lag
	tagging  *tagging     // nil without Tags
	index    *tagIndex[K] // nil without Tags

	hot     *hot.Sketch[K]
	lookout *lookout // nil without OnAlert
	pins    pins[K, V]

	announcers sync.WaitGroup // goroutines that call OnError

	closed     atomic.Bool
	closeOnce  sync.Once
	unregister func()
}

// New returns a loader that keeps its values in c, within c's limits. Bad settings give an error that names the field.
func New[K comparable, V any](c *seawall.Cache, config Config[K, V]) (*Loader[K, V], error) {
	s, err := storeOf(c)
	if err != nil {
		return nil, err
	}
	if err := config.resolve(s.Limits()); err != nil {
		return nil, err
	}
	l := &Loader[K, V]{
		store:   s,
		config:  config,
		counts:  newCounts(),
		stripes: make([]stripe[K, V], stripeCount),
	}
	l.hot, l.lookout, l.pins.loader = hot.New[K](s.Now()), l.newLookout(), l
	l.watchdog.store, l.watchdog.patrol = s, l.expireFlights
	if l.backend, err = newTenant(s, config.Backend, config.Name, config.Essential); err != nil {
		return nil, err
	}
	if config.WarmRestart && s.Notes() != nil {
		if l.codec, err = codec.New[K, V](config.Codec, "turn WarmRestart off"); err != nil {
			return nil, err
		}
	}
	if config.Shared != nil {
		if l.sharing, err = newSharing(&config); err != nil {
			return nil, err
		}
	}
	if config.Bloom.Keys != nil {
		if l.filter, err = newFilter(s, config.Name, config.Bloom); err != nil {
			return nil, err
		}
	}
	if err = l.openTables(); err != nil {
		return nil, err
	}
	if config.Lag > 0 {
		l.lag = &lag{store: s, length: store.Millis(config.Lag), origin: s.Now()}
	}
	if config.Tags != nil {
		l.tagging, l.index = taggingOf(s), new(tagIndex[K])
		l.values.Listeners.Add(l.track)
		l.tagging.enrol(l, true)
	}
	l.restore()
	if err = l.join(); err == nil {
		l.unregister, err = s.OnClose(func() { l.shutDown(l.codec != nil) })
	}
	if err != nil {
		l.shutDown(false)
		return nil, err
	}
	l.enrol()
	l.filter.build()
	return l, nil
}

func storeOf(c *seawall.Cache) (*store.Store, error) {
	if c == nil {
		return nil, invalid("cache", "is nil")
	}
	return keyspace.Handle(c.Commands).Store(), nil
}

func (l *Loader[K, V]) openTables() (err error) {
	c := &l.config
	values := store.TableConfig[K, item[V]]{Kind: store.LoaderKind, Name: c.Name, Reloadable: true, MaxEntries: c.MaxEntries, Sample: l.sample}
	if c.Size != nil {
		values.Size = l.size
	}
	if l.values, err = store.NewTable(l.store, values); err != nil {
		return err
	}
	l.markers, err = store.NewTable(l.store, store.TableConfig[K, struct{}]{
		Kind: store.MarkerKind, Name: c.Name, Reloadable: true, MaxEntries: markerRoom(c.MaxEntries, l.store.Limits()), Sample: l.sample,
	})
	if err != nil {
		l.values.Close()
	}
	return err
}

// Close fails the waiting callers with [ErrClosed], cancels the running loads and waits for them to return, drops the
// values and frees the name. Closing the cache does the same, but saves the values for WarmRestart. The functions of
// Config must do neither.
func (l *Loader[K, V]) Close() error {
	l.shutDown(false)
	l.unregister()
	return nil
}

func (l *Loader[K, V]) shutDown(save bool) {
	l.closeOnce.Do(func() {
		l.closed.Store(true)
		rosterOf(l.store).strike(l.config.Name)
		l.watchdog.stop()
		l.abortFlights(store.Never, ErrClosed)
		l.gatherer.flush(nil)
		l.sharing.close()
		var settled []*store.Entry[K, item[V]]
		// Under the stripes' locks, or an invalidation could find a table closed while readers still see its entries.
		_ = l.overruleAll(func() error {
			if save {
				settled = l.settled()
			}
			l.markers.Close()
			l.values.Close()
			return nil
		})
		l.filter.close()
		l.pins.close()
		l.lookout.close()
		l.backend.close()
		l.announcers.Wait()
		l.tagging.enrol(l, false)
		l.save(settled)
	})
}

// after is [time.After] on the cache's clock.
func (l *Loader[K, V]) after(d time.Duration) (<-chan struct{}, expire.Timer) {
	over := make(chan struct{})
	return over, l.store.Clock().AfterFunc(d, func() { close(over) })
}

func (l *Loader[K, V]) malformed(key K) bool { return l.config.Valid != nil && !l.config.Valid(key) }

func (l *Loader[K, V]) clone(value V) V {
	if l.config.Clone != nil {
		return l.config.Clone(value)
	}
	return value
}

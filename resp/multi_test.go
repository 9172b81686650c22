package resp

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/store"
)

const execAborted = "-EXECABORT Transaction discarded because of previous errors."

func TestTransactionRules(t *testing.T) {
	for name, test := range map[string][2]string{
		"empty":   {"MULTI; EXEC", "+OK *0"},
		"discard": {"MULTI; SET a 1; DISCARD; GET a", "+OK +QUEUED +OK $-1"},
		"a failure does not stop the rest": {"MULTI; SET a x; INCR a; GET a; EXEC",
			"+OK +QUEUED +QUEUED +QUEUED *3 +OK -ERR value is not an integer or out of range $1 x"},
		"a refusal aborts": {"MULTI; SET a 1; GET; SET b 1; EXEC; DBSIZE",
			"+OK +QUEUED -ERR wrong number of arguments for 'get' command +QUEUED " + execAborted + " :0"},
		"a refused EXEC discards": {"MULTI; EXEC now; EXEC",
			"+OK -EXECABORT Transaction discarded because of: wrong number of arguments for 'exec' command -ERR EXEC without MULTI"},
		"misplaced commands do not abort": {"DISCARD; MULTI; MULTI; WATCH a; EXEC",
			"-ERR DISCARD without MULTI +OK -ERR MULTI calls can not be nested -ERR WATCH inside MULTI is not allowed *0"},
		"nothing blocks": {"MULTI; BLPOP a 0; EXEC", "+OK +QUEUED *1 *-1"},
		"select lasts": {"MULTI; SET a 0; SELECT 3; SET a 3; EXEC; GET a; SELECT 0; GET a",
			"+OK +QUEUED +QUEUED +QUEUED *3 +OK +OK +OK $1 3 +OK $1 0"},
		"own write breaks a watch":  {"WATCH a a; SET a 1; MULTI; PING; EXEC; MULTI; EXEC", "+OK +OK +OK +QUEUED *-1 +OK *0"},
		"unwatch":                   {"WATCH a; SET a 1; UNWATCH; MULTI; EXEC", "+OK +OK +OK +OK *0"},
		"queued unwatch":            {"WATCH a; MULTI; UNWATCH; SET a 1; EXEC", "+OK +OK +QUEUED +QUEUED *2 +OK +OK"},
		"watch keeps its database":  {"WATCH a; SELECT 1; SET a 1; MULTI; EXEC", "+OK +OK +OK +OK *0"},
		"watch in another database": {"SELECT 1; WATCH a; SET a 1; SELECT 2; MULTI; EXEC", "+OK +OK +OK +OK +OK *-1"},
		"reset":                     {"SELECT 1; SET a 1; MULTI; RESET; GET a", "+OK +OK +OK +RESET $-1"},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, Options{}, func(_ *testing.T, r rig) { r.pipe().check(test[0], test[1]) })
		})
	}
}

func TestExpiryBreaksAWatch(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		p := r.pipe()
		p.check("SET a 1 PX 10; WATCH a", "+OK +OK")
		time.Sleep(10 * time.Millisecond)
		p.check("MULTI; EXEC", "+OK *-1")
	})
}

func TestWaitersSeeOnlyTheEndOfATransaction(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		waiter := r.pipe()
		waiter.send("BLPOP a 0")
		synctest.Wait()
		r.pipe().check("MULTI; LPUSH a 1; LPUSH a 2; EXEC", "+OK +QUEUED +QUEUED *2 :1 :2")
		waiter.expect("*2 $1 a $1 2")
	})
}

func TestTransactionsAreAtomic(t *testing.T) {
	r := newRig(t, seawall.Options{}, Options{})
	var writers sync.WaitGroup
	for _, extra := range []string{"PING", "DBSIZE"} {
		p := r.pipe()
		writers.Go(func() {
			for range 300 {
				p.send("MULTI; INCR a; " + extra + "; INCR b; EXEC; ECHO end")
				p.skipTo("end")
			}
		})
	}
	for range 1000 {
		pair := cachetest.Must(r.cache.MGet("a", "b"))
		assert.Equal(t, pair[0], pair[1])
	}
	writers.Wait()
}

func TestTransactionHoldsOnlyItsKeysWhenItCan(t *testing.T) {
	table := newRig(t, seawall.Options{}, Options{}).table
	queue := func(commands ...string) *transaction {
		tx := new(transaction)
		for _, line := range commands {
			args := strings.Fields(line)
			tx.queue = append(tx.queue, queuedCommand{cachetest.Must(table.Find(args)), args})
		}
		return tx
	}
	keys, ok := queue("SET a 1", "PING", "MSET b 1 c 2").keysIn(0, nil)
	require.True(t, ok)
	assert.Equal(t, []string{"a", "b", "c"}, keys)
	for _, wide := range []string{"KEYS *", "SELECT 1", "HELLO"} {
		_, ok := queue("GET a", wide).keysIn(0, nil)
		assert.False(t, ok, wide)
	}
}

func TestTransactionSizeIsLimited(t *testing.T) {
	inBubble(t, Options{MaxBulk: 400_000}, func(_ *testing.T, r rig) {
		set := "SET a " + strings.Repeat("x", 400_000) + "; "
		r.pipe().check("MULTI; "+strings.Repeat(set, 3)+"EXEC; DBSIZE",
			"+OK +QUEUED +QUEUED -ERR the transaction is too big "+execAborted+" :0")
	})
}

func TestInterceptedCommandAbortsATransaction(t *testing.T) {
	refuse := func(args []string) error {
		return map[string]error{"SET": errors.New("no disk"), "DEL": errors.New("LOADING wait")}[args[0]]
	}
	inBubble(t, Options{Intercept: refuse}, func(_ *testing.T, r rig) {
		r.pipe().check("DEL a; MULTI; SET a 1; EXEC", "-LOADING wait +OK -ERR no disk "+execAborted)
	})
}

// A countingJournal counts the frames that it is given, or refuses them.
type countingJournal struct {
	store.Journal
	frames  int
	refusal error
}

func (j *countingJournal) Append([]byte) (uint64, error) {
	j.frames++
	return 0, j.refusal
}
func (*countingJournal) Wait(uint64) error { return nil }
func (*countingJournal) Close() error      { return nil }

func TestTransactionIsOneFrameOrNothing(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		journal := new(countingJournal)
		r.keys.Store().Resume(journal)
		p := r.pipe()
		p.check("MULTI; SET a 1; SELECT 1; EVAL return(redis.call('incr','b')) 0; EXEC", "+OK +QUEUED +QUEUED +QUEUED *3 +OK +OK :1")
		assert.Equal(t, 1, journal.frames)

		journal.refusal = errors.New("disk full")
		p.check("MULTI; INCR b; INCR c; EXEC; MGET b c", "+OK +QUEUED +QUEUED -ERR disk full *2 $1 1 $-1")
	})
}

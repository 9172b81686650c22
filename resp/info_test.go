package resp

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
)

func (p *peer) info() map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(p.ask("INFO all")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		fields[name] = value
	}
	return fields
}

func TestInfoCountsWhatHappened(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		p := r.pipe()
		r.pipe().send("BLPOP x y 0")
		p.ask("SET a 1; SET b 1 EX 1; SET c 1 EX 100; SET d 1 EX 100; PERSIST d; SETNX a 2; GET a; GET z; GET; LPOP a; SELECT 9; SET a 1")
		time.Sleep(5 * time.Second)
		assert.Subset(t, p.info(), map[string]string{
			"connected_clients": "2", "blocked_clients": "1", "total_blocking_keys": "2", "uptime_in_seconds": "5",
			"db0": "keys=3,expires=1,avg_ttl=0", "db9": "keys=1,expires=0,avg_ttl=0", "rdb_changes_since_last_save": "6",
			"expired_keys": "1", "keyspace_hits": "1", "keyspace_misses": "1", "total_error_replies": "2", "errorstat_WRONGTYPE": "count=1",
			"cmdstat_get": "calls=2,usec=0,usec_per_call=0.00,rejected_calls=1,failed_calls=0",
		})
		p.check("CONFIG RESETSTAT; SAVE", "+OK +OK")
		assert.Subset(t, p.info(), map[string]string{
			"keyspace_hits": "0", "expired_keys": "0", "total_commands_processed": "2", "rdb_changes_since_last_save": "0",
		})
		assert.NotContains(t, p.ask("INFO"), "cmdstat")
	})
}

func TestInfoCountsEveryCommandOfAMixedPipeline(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		names := strings.Fields("get strlen ttl type exists llen scard zcard hlen xlen del")
		info := r.pipe().ask(strings.Repeat("MULTI; "+strings.Join(names, " a; ")+" a; EXEC; ", 3) + "INFO commandstats")
		for _, name := range append(names, "multi", "exec") {
			assert.Contains(t, info, "cmdstat_"+name+":calls=3,")
		}
	})
}

func TestInfoWorksInTransactionsAndScripts(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		p := r.pipe()
		assert.Contains(t, p.ask("SELECT 3; MULTI; SET a 1; CONFIG RESETSTAT; INFO keyspace; EXEC"), "db3:keys=1,")
		assert.Contains(t, p.ask("EVAL return(redis.call('info')) 0"), "db3:keys=1,")
	})
}

func TestMemoryUsageFollowsTheValue(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		require.NoError(t, r.cache.Set("a", strings.Repeat("x", 1000), 0))
		assert.Regexp(t, `^:1[01]\d\d\r\n$`, r.pipe().ask("MEMORY USAGE a SAMPLES 0"))
	})
}

func TestSavesWriteSnapshotsOfTheDirectory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newRig(t, seawall.Options{Dir: t.TempDir()}, Options{}).pipe()
		p.check("SET a 1; SET b 1", "+OK +OK")
		assert.Subset(t, p.info(), map[string]string{"rdb_changes_since_last_save": "2", "aof_enabled": "1"})
		time.Sleep(time.Minute)
		p.check("SAVE; LASTSAVE", "+OK :"+decimal(time.Now().Unix()))
		p.check("MULTI; BGSAVE; BGSAVE; BGREWRITEAOF; SET a 2; EXEC", "+OK +QUEUED +QUEUED +QUEUED +QUEUED *4 "+
			"+Background saving scheduled -"+string(errSaving)+" +Background append only file rewriting scheduled +OK")
		synctest.Wait()
		assert.Subset(t, p.info(), map[string]string{
			"rdb_changes_since_last_save": "0", "rdb_saves": "3", "aof_rewrites": "1", "rdb_bgsave_in_progress": "0", "rdb_last_bgsave_status": "ok",
		})
	})
}

func TestCommandDescribesTheTable(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		p := r.pipe()
		p.check("COMMAND INFO get", "*1 *10 $3 get :2 *2 +readonly +fast :1 :1 :1 *2 +@read +@fast *0 *0 *0")
		count := strings.TrimPrefix(p.ask("COMMAND COUNT"), ":")
		assert.True(t, strings.HasPrefix(p.ask("COMMAND"), "*"+count))
		assert.True(t, strings.HasPrefix(p.useRESP3().ask("COMMAND DOCS"), "%"+count))
	})
}

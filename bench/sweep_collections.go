package main

import (
	"context"
	"time"

	"github.com/seawall/seawall/types"
)

// wholeKeyRows are the commands whose work differs with the type of the key.
func (x *sweepSize) wholeKeyRows() []sweepRow {
	return []sweepRow{
		{oneSize, "COPY k d REPLACE", func(c sweepDB) int64 { return asBool(c.Copy("k", "d", true)) }},
		{oneSize, "~DUMP k", func(c sweepDB) int64 { return asAny(c.Dump("k")) }},
		{oneSize, "RESTORE d 0 $dump REPLACE", func(c sweepDB) int64 { return asOK(second(c.Restore("d", x.dump, types.RestoreArgs{Replace: true}))) }},
	}
}

func (x *sweepSize) hashData() []*sweepData {
	year := time.Unix(sweepYear, 0)
	three := []types.HashField{{Name: x.first, Value: sweepValue}, {Name: x.mid, Value: sweepValue}, {Name: x.last, Value: sweepValue}}
	return []*sweepData{{
		name: "fields",
		each: func(i int) string { return "HSET k " + sweepMember(i) + " " + sweepValue },
		then: "HSET k n 1000",
		rows: append(x.wholeKeyRows(), []sweepRow{
			{anySize, "HGET k $mid", func(c sweepDB) int64 { return asText(c.HGet("k", x.mid)) }},
			{anySize, "HMGET k $first $mid $last", func(c sweepDB) int64 { return asList(c.HMGet("k", x.first, x.mid, x.last)) }},
			{anySize, "HEXISTS k $mid", func(c sweepDB) int64 { return asBool(c.HExists("k", x.mid)) }},
			{anySize, "HSTRLEN k $mid", func(c sweepDB) int64 { return asInt(c.HStrLen("k", x.mid)) }},
			{anySize, "HLEN k", func(c sweepDB) int64 { return asInt(c.HLen("k")) }},
			{anySize, "HRANDFIELD k 1", func(c sweepDB) int64 { return asList(c.HRandField("k", 1)) }},
			{anySize, "HRANDFIELD k 10", func(c sweepDB) int64 { return asList(c.HRandField("k", 10)) }},
			{anySize, "~HSCAN k 0 COUNT 10", func(c sweepDB) int64 { return asAny2(c.HScan("k", 0, "", 10)) }},
			{oneSize, "HGETALL k", func(c sweepDB) int64 {
				all, err := c.HGetAll("k")
				return asInt(2*int64(len(all)), err)
			}},
			{oneSize, "HKEYS k", func(c sweepDB) int64 { return asList(c.HKeys("k")) }},
			{oneSize, "HVALS k", func(c sweepDB) int64 { return asList(c.HVals("k")) }},
			{anySize, "TYPE k", func(c sweepDB) int64 { return asText(c.Type("k")) }},
			{anySize, "~OBJECT ENCODING k", func(c sweepDB) int64 { return asAny(c.ObjectEncoding("k")) }},
			{anySize, "HTTL k FIELDS 1 $mid", func(c sweepDB) int64 { return asList(c.HTTL("k", x.mid)) }},
			{oneSize, "HPTTL k FIELDS 1 $mid", func(c sweepDB) int64 { return asList(c.HTTL("k", x.mid)) }},
			{oneSize, "HEXPIRETIME k FIELDS 1 $mid", func(c sweepDB) int64 { return asList(c.HExpireTime("k", x.mid)) }},
			{oneSize, "HPEXPIRETIME k FIELDS 1 $mid", func(c sweepDB) int64 { return asList(c.HExpireTime("k", x.mid)) }},
			{anySize, "HSET k $mid $v", func(c sweepDB) int64 { return asInt(c.HSet("k", x.mid, sweepValue)) }},
			{oneSize, "HMSET k $first $v $mid $v $last $v", func(c sweepDB) int64 { return asOK(second(c.HSetFields("k", three...))) }},
			{oneSize, "HSETNX k $new $v; HDEL k $new", func(c sweepDB) int64 { return asBool(c.HSetNX("k", x.new, sweepValue)) + asInt(c.HDel("k", x.new)) }},
			{anySize, "HDEL k $mid; HSET k $mid $v", func(c sweepDB) int64 { return asInt(c.HDel("k", x.mid)) + asInt(c.HSet("k", x.mid, sweepValue)) }},
			{anySize, "~HINCRBY k n 7", func(c sweepDB) int64 { return asAny(c.HIncrBy("k", "n", 7)) }},
			{oneSize, "~HINCRBYFLOAT k n 0.1", func(c sweepDB) int64 { return asAny(c.HIncrByFloat("k", "n", 0.1)) }},
			{anySize, "HEXPIRE k 3600 FIELDS 1 $mid", func(c sweepDB) int64 { return asList(c.HExpire("k", sweepTTL, x.mid)) }},
			{oneSize, "HPEXPIRE k 3600000 FIELDS 1 $mid", func(c sweepDB) int64 { return asList(c.HExpire("k", sweepTTL, x.mid)) }},
			{oneSize, "HEXPIREAT k $year FIELDS 1 $mid", func(c sweepDB) int64 { return asList(c.HExpireAt("k", year, x.mid)) }},
			{oneSize, "HPEXPIREAT k ${year}000 FIELDS 1 $mid", func(c sweepDB) int64 { return asList(c.HExpireAt("k", year, x.mid)) }},
			{anySize, "HPERSIST k FIELDS 1 $mid; HEXPIRE k 3600 FIELDS 1 $mid", func(c sweepDB) int64 {
				return asList(c.HPersist("k", x.mid)) + asList(c.HExpire("k", sweepTTL, x.mid))
			}},
			{anySize, "~PERSIST k; EXPIRE k 3600", func(c sweepDB) int64 { return asAny(c.Persist("k")) + asBool(c.Expire("k", sweepTTL)) }},
			{anySize, "RENAME k d; RENAME d k", func(c sweepDB) int64 { return asOK(c.Rename("k", "d")) + asOK(c.Rename("d", "k")) }},
			{oneSize, "RENAMENX k d; RENAMENX d k", func(c sweepDB) int64 { return asBool(c.RenameNX("k", "d")) + asBool(c.RenameNX("d", "k")) }},
			{anySize, "MOVE k 1; ~SELECT 1; MOVE k 0; ~SELECT 0", func(c sweepDB) int64 {
				other, err := c.Select(1)
				if err != nil {
					return failedSize
				}
				return asBool(c.Move("k", 1)) + asBool(other.Move("k", 0))
			}},
		}...),
	}}
}

func (x *sweepSize) listData() []*sweepData {
	ctx := context.Background()
	const left, right = types.Left, types.Right
	return []*sweepData{{
		name: "in a list",
		each: func(i int) string { return "RPUSH k " + sweepMember(i) },
		rows: append(x.wholeKeyRows(), []sweepRow{
			{anySize, "LLEN k", func(c sweepDB) int64 { return asInt(c.LLen("k")) }},
			{anySize, "LINDEX k -1", func(c sweepDB) int64 { return asText(c.LIndex("k", -1)) }},
			{oneSize, "LINDEX k $half", func(c sweepDB) int64 { return asText(c.LIndex("k", x.half)) }},
			{anySize, "LRANGE k 0 9", func(c sweepDB) int64 { return asList(c.LRange("k", 0, 9)) }},
			{oneSize, "LRANGE k 0 -1", func(c sweepDB) int64 { return asList(c.LRange("k", 0, -1)) }},
			{oneSize, "LPOS k $mid", func(c sweepDB) int64 { return asInt(c.LPos("k", x.mid, types.LPosArgs{})) }},
			{oneSize, "SORT_RO k ALPHA DESC", func(c sweepDB) int64 { return asList(c.Sort("k", types.SortArgs{Alpha: true, Desc: true})) }},
			{oneSize, "SORT k ALPHA STORE d", func(c sweepDB) int64 { return asInt(c.SortStore("k", "d", types.SortArgs{Alpha: true})) }},
			{anySize, "LPUSH k $v; ~RPOP k", func(c sweepDB) int64 {
				return asInt(c.LPush("k", sweepValue)) + asAny(c.RPop("k"))
			}},
			{anySize, "RPUSH k $v; ~LPOP k", func(c sweepDB) int64 { return asInt(c.RPush("k", sweepValue)) + asAny(c.LPop("k")) }},
			{oneSize, "LPUSHX k $new; LPOP k", func(c sweepDB) int64 { return asInt(c.LPushX("k", x.new)) + asText(c.LPop("k")) }},
			{oneSize, "RPUSHX k $new; RPOP k", func(c sweepDB) int64 { return asInt(c.RPushX("k", x.new)) + asText(c.RPop("k")) }},
			{anySize, "LPOP k; LPUSH k $first", func(c sweepDB) int64 { return asText(c.LPop("k")) + asInt(c.LPush("k", x.first)) }},
			{anySize, "RPOP k; RPUSH k $last", func(c sweepDB) int64 { return asText(c.RPop("k")) + asInt(c.RPush("k", x.last)) }},
			{anySize, "~LMPOP 1 k LEFT; LPUSH k $first", func(c sweepDB) int64 { return asAny2(c.LMPop(left, 1, "k")) + asInt(c.LPush("k", x.first)) }},
			{anySize, "~LMOVE k k LEFT RIGHT", func(c sweepDB) int64 { return asAny(c.LMove("k", "k", left, right)) }},
			{oneSize, "RPOPLPUSH k d; LMOVE d k LEFT RIGHT", func(c sweepDB) int64 {
				return asText(c.LMove("k", "d", right, left)) + asText(c.LMove("d", "k", left, right))
			}},
			{anySize, "~BLPOP k 0; LPUSH k $first", func(c sweepDB) int64 { return asAny2(types.Blocking(c).BLPop(ctx, "k")) + asInt(c.LPush("k", x.first)) }},
			{oneSize, "~BRPOP k 0; RPUSH k $last", func(c sweepDB) int64 { return asAny2(types.Blocking(c).BRPop(ctx, "k")) + asInt(c.RPush("k", x.last)) }},
			{oneSize, "~BLMPOP 0 1 k LEFT; LPUSH k $first", func(c sweepDB) int64 {
				return asAny2(types.Blocking(c).BLMPop(ctx, left, 1, "k")) + asInt(c.LPush("k", x.first))
			}},
			{oneSize, "~BLMOVE k k LEFT RIGHT 0", func(c sweepDB) int64 { return asAny(types.Blocking(c).BLMove(ctx, "k", "k", left, right)) }},
			{oneSize, "~BRPOPLPUSH k k 0", func(c sweepDB) int64 { return asAny(types.Blocking(c).BLMove(ctx, "k", "k", right, left)) }},
			{anySize, "LSET k -1 $v", func(c sweepDB) int64 { return asOK(c.LSet("k", -1, sweepValue)) }},
			{oneSize, "LSET k $half $v", func(c sweepDB) int64 { return asOK(c.LSet("k", x.half, sweepValue)) }},
			{oneSize, "LINSERT k BEFORE $mid $new; LREM k 1 $new", func(c sweepDB) int64 {
				return asInt(c.LInsertBefore("k", x.mid, x.new)) + asInt(c.LRem("k", 1, x.new))
			}},
			{anySize, "LREM k 1 $first; LPUSH k $first", func(c sweepDB) int64 { return asInt(c.LRem("k", 1, x.first)) + asInt(c.LPush("k", x.first)) }},
			{oneSize, "LREM k 0 $last; RPUSH k $last", func(c sweepDB) int64 { return asInt(c.LRem("k", 0, x.last)) + asInt(c.RPush("k", x.last)) }},
			{anySize, "LTRIM k 1 -1; RPUSH k $v", func(c sweepDB) int64 { return asOK(c.LTrim("k", 1, -1)) + asInt(c.RPush("k", sweepValue)) }},
		}...),
	}}
}

func (x *sweepSize) setData() []*sweepData {
	return []*sweepData{{
		name: "in a set",
		each: func(i int) string { return "SADD k " + sweepMember(i) + "; SADD k2 " + sweepMember(i+int(x.half)) },
		then: "SADD few $first $mid $last",
		rows: append(x.wholeKeyRows(), []sweepRow{
			{anySize, "SCARD k", func(c sweepDB) int64 { return asInt(c.SCard("k")) }},
			{anySize, "SISMEMBER k $mid", func(c sweepDB) int64 { return asBool(c.SIsMember("k", x.mid)) }},
			{anySize, "SMISMEMBER k $first $mid $new", func(c sweepDB) int64 { return asList(c.SMIsMember("k", x.first, x.mid, x.new)) }},
			{anySize, "~SRANDMEMBER k", func(c sweepDB) int64 { return asAny(c.SRandMember("k")) }},
			{anySize, "SRANDMEMBER k 10", func(c sweepDB) int64 { return asList(c.SRandMemberN("k", 10)) }},
			{anySize, "~SSCAN k 0 COUNT 10", func(c sweepDB) int64 { return asAny2(c.SScan("k", 0, "", 10)) }},
			{oneSize, "SMEMBERS k", func(c sweepDB) int64 { return asList(c.SMembers("k")) }},
			{oneSize, "SINTER k k2", func(c sweepDB) int64 { return asList(c.SInter("k", "k2")) }},
			{anySize, "SINTER k few", func(c sweepDB) int64 { return asList(c.SInter("k", "few")) }},
			{oneSize, "SINTERCARD 2 k k2", func(c sweepDB) int64 { return asInt(c.SInterCard(0, "k", "k2")) }},
			{oneSize, "SUNION k k2", func(c sweepDB) int64 { return asList(c.SUnion("k", "k2")) }},
			{oneSize, "SDIFF k k2", func(c sweepDB) int64 { return asList(c.SDiff("k", "k2")) }},
			{anySize, "SDIFF few k", func(c sweepDB) int64 { return asList(c.SDiff("few", "k")) }},
			{oneSize, "SINTERSTORE d k k2", func(c sweepDB) int64 { return asInt(c.SInterStore("d", "k", "k2")) }},
			{oneSize, "SUNIONSTORE d k k2", func(c sweepDB) int64 { return asInt(c.SUnionStore("d", "k", "k2")) }},
			{oneSize, "SDIFFSTORE d k k2", func(c sweepDB) int64 { return asInt(c.SDiffStore("d", "k", "k2")) }},
			{anySize, "SADD k $new; SREM k $new", func(c sweepDB) int64 { return asInt(c.SAdd("k", x.new)) + asInt(c.SRem("k", x.new)) }},
			{oneSize, "SREM k $mid; SADD k $mid", func(c sweepDB) int64 { return asInt(c.SRem("k", x.mid)) + asInt(c.SAdd("k", x.mid)) }},
			{anySize, "SMOVE k k2 $first; SMOVE k2 k $first", func(c sweepDB) int64 {
				return asBool(c.SMove("k", "k2", x.first)) + asBool(c.SMove("k2", "k", x.first))
			}},
			{oneSize, "~SPOP few; SADD few $first $mid $last", func(c sweepDB) int64 { return asAny(c.SPop("few")) + asInt(c.SAdd("few", x.first, x.mid, x.last)) }},
		}...),
	}}
}

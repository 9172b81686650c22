package main

import (
	"strings"
	"time"

	"github.com/seawall/seawall/types"
)

func (x *sweepSize) keyData() []*sweepData {
	year, three := time.Unix(sweepYear, 0), map[string]string{x.first: sweepValue, x.mid: sweepValue, x.last: sweepValue}
	absent := map[string]string{"d": sweepValue, "e": sweepValue}
	return []*sweepData{{
		name: "keys",
		each: func(i int) string { return "SET " + sweepMember(i) + " " + sweepValue + " EX 3600" },
		then: "SET k $v; SET n 1000",
		rows: []sweepRow{
			{anySize, "GET k", func(c sweepDB) int64 { return asText(c.Get("k")) }},
			{anySize, "MGET $first $mid $last", func(c sweepDB) int64 { return asList(c.MGet(x.first, x.mid, x.last)) }},
			{anySize, "EXISTS k", func(c sweepDB) int64 { return asInt(c.Exists("k")) }},
			{anySize, "TOUCH k", func(c sweepDB) int64 { return asInt(c.Touch("k")) }},
			{oneSize, "~TTL $mid", func(c sweepDB) int64 { return asAny(c.TTL(x.mid)) }},
			{oneSize, "~PTTL $mid", func(c sweepDB) int64 { return asAny(c.TTL(x.mid)) }},
			{oneSize, "~EXPIRETIME $mid", func(c sweepDB) int64 { return asAny(c.ExpireTime(x.mid)) }},
			{oneSize, "~PEXPIRETIME $mid", func(c sweepDB) int64 { return asAny(c.ExpireTime(x.mid)) }},
			{anySize, "DBSIZE", func(c sweepDB) int64 { return asInt(c.DBSize()) }},
			{anySize, "~RANDOMKEY", func(c sweepDB) int64 { return asAny(c.RandomKey()) }},
			{anySize, "~SCAN 0 COUNT 10", func(c sweepDB) int64 { return asAny2(c.Scan(0, types.ScanArgs{Count: 10})) }},
			{oneSize, "KEYS *", func(c sweepDB) int64 { return asList(c.Keys("*")) }},
			{oneSize, "KEYS member:*5:*", func(c sweepDB) int64 { return asList(c.Keys("member:*5:*")) }},
			{anySize, "SET k $v", func(c sweepDB) int64 { return asOK(c.Set("k", sweepValue, 0)) }},
			{anySize, "SETEX k 3600 $v", func(c sweepDB) int64 { return asOK(c.Set("k", sweepValue, sweepTTL)) }},
			{oneSize, "PSETEX k 3600000 $v", func(c sweepDB) int64 { return asOK(c.Set("k", sweepValue, sweepTTL)) }},
			{oneSize, "SETNX d $v; DEL d", func(c sweepDB) int64 { return asBool(c.SetNX("d", sweepValue, 0)) + asInt(c.Del("d")) }},
			{oneSize, "GETSET k $v", func(c sweepDB) int64 {
				result, err := c.SetArgs("k", sweepValue, types.SetArgs{Get: true})
				return asText(result.Old.Value, err)
			}},
			{oneSize, "GETDEL k; SET k $v", func(c sweepDB) int64 { return asText(c.GetDel("k")) + asOK(c.Set("k", sweepValue, 0)) }},
			{oneSize, "GETEX k EX 3600", func(c sweepDB) int64 { return asText(c.GetEx("k", types.GetExArgs{TTL: sweepTTL})) }},
			{oneSize, "MSET $first $v $mid $v $last $v", func(c sweepDB) int64 { return asOK(c.MSet(three)) }},
			{oneSize, "MSETNX d $v e $v; DEL d e", func(c sweepDB) int64 { return asBool(c.MSetNX(absent)) + asInt(c.Del("d", "e")) }},
			{oneSize, "~INCR n", func(c sweepDB) int64 { return asAny(c.Incr("n")) }},
			{oneSize, "~DECR n", func(c sweepDB) int64 { return asAny(c.Decr("n")) }},
			{oneSize, "~INCRBY n 7", func(c sweepDB) int64 { return asAny(c.IncrBy("n", 7)) }},
			{oneSize, "~DECRBY n 7", func(c sweepDB) int64 { return asAny(c.DecrBy("n", 7)) }},
			{oneSize, "~INCRBYFLOAT n 0.1", func(c sweepDB) int64 { return asAny(c.IncrByFloat("n", 0.1)) }},
			{anySize, "DEL k; SET k $v", func(c sweepDB) int64 { return asInt(c.Del("k")) + asOK(c.Set("k", sweepValue, 0)) }},
			{oneSize, "UNLINK k; SET k $v", func(c sweepDB) int64 { return asInt(c.Unlink("k")) + asOK(c.Set("k", sweepValue, 0)) }},
			{anySize, "EXPIRE k 3600", func(c sweepDB) int64 { return asBool(c.Expire("k", sweepTTL)) }},
			{oneSize, "PEXPIRE k 3600000", func(c sweepDB) int64 { return asBool(c.Expire("k", sweepTTL)) }},
			{oneSize, "EXPIREAT k $year", func(c sweepDB) int64 { return asBool(c.ExpireAt("k", year)) }},
			{oneSize, "PEXPIREAT k ${year}000", func(c sweepDB) int64 { return asBool(c.ExpireAt("k", year)) }},
			{anySize, "SWAPDB 0 1; SWAPDB 0 1", func(c sweepDB) int64 { return asOK(c.SwapDB(0, 1)) + asOK(c.SwapDB(0, 1)) }},
			{oneSize, "FLUSHDB; SET k $v", func(c sweepDB) int64 { return asOK(c.FlushDB()) + asOK(c.Set("k", sweepValue, 0)) }},
			{oneSize, "FLUSHALL; SET k $v", func(c sweepDB) int64 { return asOK(c.FlushAll()) + asOK(c.Set("k", sweepValue, 0)) }},
			{oneSize, "PUBLISH nobody $v", func(c sweepDB) int64 { return asInt(c.Publish("nobody", sweepValue)) }},
			{oneSize, "SPUBLISH nobody $v", func(c sweepDB) int64 { return asInt(c.SPublish("nobody", sweepValue)) }},
			{oneSize, "PUBSUB CHANNELS *", func(c sweepDB) int64 { return asList(c.PubSubChannels("*")) }},
			{oneSize, "PUBSUB SHARDCHANNELS *", func(c sweepDB) int64 { return asList(c.PubSubShardChannels("*")) }},
			{oneSize, "~PUBSUB NUMSUB nobody", func(c sweepDB) int64 { return asAny(c.PubSubNumSub("nobody")) }},
			{oneSize, "~PUBSUB SHARDNUMSUB nobody", func(c sweepDB) int64 { return asAny(c.PubSubShardNumSub("nobody")) }},
			{oneSize, "PUBSUB NUMPAT", func(c sweepDB) int64 { return asInt(c.PubSubNumPat()) }},
		},
	}}
}

func (x *sweepSize) stringData() []*sweepData {
	field := types.BitFieldOp{Bits: 13, Offset: x.half}
	increment := types.BitFieldOp{Action: types.BitFieldIncrBy, Bits: 13, Offset: x.half, Value: 1}
	return []*sweepData{{
		name: "bytes",
		then: "SET k " + strings.Repeat("0123456789", int(x.n/10)) + "; SET k2 " + strings.Repeat("9081726354", int(x.n/10)),
		rows: []sweepRow{
			{anySize, "STRLEN k", func(c sweepDB) int64 { return asInt(c.StrLen("k")) }},
			{anySize, "GETRANGE k $half $half9", func(c sweepDB) int64 { return asText(c.GetRange("k", x.half, x.half+9)) }},
			{oneSize, "SUBSTR k $half $half9", func(c sweepDB) int64 { return asText(c.GetRange("k", x.half, x.half+9)) }},
			{oneSize, "LCS k k2", func(c sweepDB) int64 {
				result, err := c.LCS("k", "k2", 0)
				return asText(result.Sequence, err)
			}},
			{anySize, "SETRANGE k $half $v", func(c sweepDB) int64 { return asInt(c.SetRange("k", x.half, sweepValue)) }},
			{anySize, "SETRANGE k 0 $v; GETRANGE k 0 9", func(c sweepDB) int64 { return asInt(c.SetRange("k", 0, sweepValue)) + asText(c.GetRange("k", 0, 9)) }},
			{anySize, "~APPEND k x", func(c sweepDB) int64 { return asAny(c.Append("k", "x")) }},
		},
	}, {
		name: "tens of bytes",
		then: "SETRANGE k ${n}0 $v; SETRANGE k2 ${n}0 $mid",
		rows: []sweepRow{
			{anySize, "GETBIT k $half", func(c sweepDB) int64 { return asBool(c.GetBit("k", x.half)) }},
			{anySize, "BITFIELD_RO k GET u13 $half", func(c sweepDB) int64 { return asList(c.BitFieldRO("k", field)) }},
			{anySize, "BITCOUNT k $half $half9", func(c sweepDB) int64 {
				return asInt(c.BitCountRange("k", types.BitRange{Start: x.half, End: x.half + 9}))
			}},
			{oneSize, "BITCOUNT k", func(c sweepDB) int64 { return asInt(c.BitCount("k")) }},
			{oneSize, "BITPOS k 1", func(c sweepDB) int64 { return asInt(c.BitPos("k", true, 0)) }},
			{oneSize, "BITOP AND d k k2", func(c sweepDB) int64 { return asInt(c.BitOpAnd("d", "k", "k2")) }},
			{oneSize, "BITOP NOT d k", func(c sweepDB) int64 { return asInt(c.BitOpNot("d", "k")) }},
			{anySize, "SETBIT k $half 1; SETBIT k $half 0", func(c sweepDB) int64 {
				return asBool(c.SetBit("k", x.half, true)) + asBool(c.SetBit("k", x.half, false))
			}},
			{anySize, "BITFIELD k INCRBY u13 $half 1", func(c sweepDB) int64 { return asList(c.BitField("k", increment)) }},
		},
	}, {
		name: "counted",
		each: func(i int) string { return "PFADD k " + sweepMember(i) + "; PFADD k2 " + sweepMember(i+int(x.half)) },
		rows: []sweepRow{
			{anySize, "PFCOUNT k", func(c sweepDB) int64 { return asInt(c.PFCount("k")) }},
			{anySize, "PFCOUNT k k2", func(c sweepDB) int64 { return asInt(c.PFCount("k", "k2")) }},
			{anySize, "PFADD k $mid", func(c sweepDB) int64 { return asBool(c.PFAdd("k", x.mid)) }},
			{oneSize, "PFADD d $first $mid $last; DEL d", func(c sweepDB) int64 { return asBool(c.PFAdd("d", x.first, x.mid, x.last)) + asInt(c.Del("d")) }},
			{anySize, "PFMERGE d k k2", func(c sweepDB) int64 { return asOK(c.PFMerge("d", "k", "k2")) }},
		},
	}}
}

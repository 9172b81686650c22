package main

import (
	"fmt"

	"github.com/seawall/seawall/types"
)

// streamData has a group g for which every entry is pending, and a group h that has read none.
func (x *sweepSize) streamData() []*sweepData {
	first, mid := types.XID{Ms: 1}, types.XID{Ms: uint64(x.half)}
	up, down := types.XRangeArgs{Start: mid.Inclusive(), Count: 10}, types.XRangeArgs{End: mid.Inclusive(), Count: 10}
	read, start := types.XReadGroupArgs{Group: "h", Consumer: "c", Count: 1}, types.XGroupStart{}
	claim, force := types.XClaimArgs{Group: "g", Consumer: "c"}, types.XClaimArgs{Group: "g", Consumer: "c", Force: true, JustID: true}
	return []*sweepData{{
		name: "entries",
		each: func(i int) string { return fmt.Sprintf("XADD k %d-0 field %s", i+1, sweepMember(i)) },
		then: "XGROUP CREATE k g 0; XREADGROUP GROUP g c STREAMS k >; XGROUP CREATE k h 0; XADD few 1-0 field $v",
		rows: append(x.wholeKeyRows(), []sweepRow{
			{anySize, "XLEN k", func(c sweepDB) int64 { return asInt(c.XLen("k")) }},
			{anySize, "XRANGE k $half + COUNT 10", func(c sweepDB) int64 { return asList(c.XRange("k", up)) }},
			{oneSize, "XRANGE k - +", func(c sweepDB) int64 { return asList(c.XRange("k", types.XRangeArgs{})) }},
			{anySize, "XREVRANGE k $half - COUNT 10", func(c sweepDB) int64 { return asList(c.XRevRange("k", down)) }},
			{anySize, "XREAD COUNT 10 STREAMS k $half", func(c sweepDB) int64 { return asList(c.XRead(10, types.XFrom{Key: "k", After: mid})) }},
			{anySize, "~XPENDING k g", func(c sweepDB) int64 { return asAny(c.XPending("k", "g")) }},
			{anySize, "XPENDING k g $half + 10", func(c sweepDB) int64 {
				return asList(c.XPendingExt("k", "g", types.XPendingArgs{Start: mid.Inclusive(), Count: 10}))
			}},
			{anySize, "~XINFO STREAM k", func(c sweepDB) int64 { return asAny(c.XInfoStream("k")) }},
			{anySize, "~XINFO STREAM k FULL", func(c sweepDB) int64 { return asAny(c.XInfoStreamFull("k", 10)) }},
			{anySize, "XINFO GROUPS k", func(c sweepDB) int64 { return asList(c.XInfoGroups("k")) }},
			{anySize, "XINFO CONSUMERS k g", func(c sweepDB) int64 { return asList(c.XInfoConsumers("k", "g")) }},
			{anySize, "~XADD k MAXLEN $n * field $v", func(c sweepDB) int64 {
				return asAny(c.XAddArgs("k", types.XAddArgs{Trim: types.XTrimArgs{MaxLen: x.n}}, "field", sweepValue))
			}},
			{anySize, "XTRIM k MAXLEN $top; ~XADD k * field $v", func(c sweepDB) int64 {
				return asInt(c.XTrim("k", types.XTrimArgs{MaxLen: x.n - 1})) + asAny(c.XAdd("k", "field", sweepValue))
			}},
			{anySize, "XDEL k $half-1", func(c sweepDB) int64 { return asInt(c.XDel("k", types.XID{Ms: mid.Ms, Seq: 1})) }},
			{oneSize, "XDEL few 1-0; DEL few; ~XADD few 1-0 field $v", func(c sweepDB) int64 {
				return asInt(c.XDel("few", first)) + asInt(c.Del("few")) + asAny(c.XAddArgs("few", types.XAddArgs{ID: first}, "field", sweepValue))
			}},
			{anySize, "XSETID k $year", func(c sweepDB) int64 { return asOK(c.XSetID("k", types.XID{Ms: sweepYear}, types.XSetIDArgs{})) }},
			{anySize, "XREADGROUP GROUP h c COUNT 1 STREAMS k >; XACK k h 1-0; XGROUP SETID k h 0", func(c sweepDB) int64 {
				return asList(c.XReadGroup(read, types.XFrom{Key: "k", New: true})) + asInt(c.XAck("k", "h", first)) + asOK(c.XGroupSetID("k", "h", start))
			}},
			{anySize, "XACK k g $half; XCLAIM k g c 0 $half FORCE JUSTID", func(c sweepDB) int64 {
				return asInt(c.XAck("k", "g", mid)) + asList(c.XClaim("k", force, mid))
			}},
			{anySize, "XCLAIM k g c 0 $half", func(c sweepDB) int64 { return asList(c.XClaim("k", claim, mid)) }},
			{anySize, "~XAUTOCLAIM k g c 0 $half COUNT 10", func(c sweepDB) int64 {
				return asAny(c.XAutoClaim("k", types.XAutoClaimArgs{Group: "g", Consumer: "c", Start: mid, Count: 10}))
			}},
			{anySize, "XGROUP CREATE k i 0; XGROUP DESTROY k i", func(c sweepDB) int64 {
				return asOK(c.XGroupCreate("k", "i", start)) + asBool(c.XGroupDestroy("k", "i"))
			}},
			{oneSize, "XGROUP DESTROY k h; XGROUP CREATE k h 0", func(c sweepDB) int64 {
				return asBool(c.XGroupDestroy("k", "h")) + asOK(c.XGroupCreate("k", "h", start))
			}},
			{oneSize, "XGROUP SETID k h $half", func(c sweepDB) int64 { return asOK(c.XGroupSetID("k", "h", types.XGroupStart{After: mid})) }},
			{anySize, "XGROUP CREATECONSUMER k g e; XGROUP DELCONSUMER k g e", func(c sweepDB) int64 {
				return asBool(c.XGroupCreateConsumer("k", "g", "e")) + asInt(c.XGroupDelConsumer("k", "g", "e"))
			}},
			{oneSize, "XGROUP DELCONSUMER k g e; XGROUP CREATECONSUMER k g e", func(c sweepDB) int64 {
				return asInt(c.XGroupDelConsumer("k", "g", "e")) + asBool(c.XGroupCreateConsumer("k", "g", "e"))
			}},
		}...),
	}}
}

// Package disk writes and recovers the directory that package persist describes: a snapshot of one instant, and a log
// of what changed since. It knows their contents only as payloads, the opaque bytes that a [State] emits and replays.
// It is for Seawall's own store, and its API may change in any release.
//
// # Files
//
//	lock               held by the process that has the directory open; never deleted
//	0000000007.snap    the state before segment 7; the highest number counts
//	0000000007.log     a segment of the log; they follow the snapshot without a gap
//	0000000008.log
//	0000000008.head    empty; says that segment 8 was created, so that its loss is noticed
//	<hash>.note        left by one run for the next
//	<name>.tmp         unfinished; deleted by Open
//
// Integers are little-endian unless noted, and checksums are XXH64. Snapshots, segments and notes begin alike:
//
//	0         7      8         16       24       32     40         48         56
//	| SEAWALL | kind | version | number | parent | salt | position | checksum |
//
// The kind is L for a segment and S otherwise. The salt is random. The parent is the salt of segment number-1, which
// ties the files of a directory together. A position counts the bytes of all frames ever logged; a snapshot gives the
// one at which it was cut. Frames follow:
//
//	0       4        8     12      16
//	| zeros | length | sum | check | body ...
//
// Zeros counts the zero bytes of the body and, in the log, the 512-byte sectors that end in the body and have only zeros
// of it. It is stored XOR 0xA5000000 and big-endian, so that no frame begins with a zero. Sum is the low half of the
// body's checksum. Check is the low half of the salt XOR the checksum of the frame's offset in the file (8 bytes) and
// its first 12 bytes, so a frame is valid in one place only, and its length is verified before it is used.
//
// # Snapshots
//
// A frame of a snapshot or note holds up to 1 MiB of one payload:
//
//	0       1      5
//	| flags | size | an S2 block of that size | padding
//
// Flag 1 marks a payload's first block and flag 2 its last. Padding keeps a body from being less than a 64th of what it
// decodes to. A body of the single byte 4 ends the file. A note's first payload is its name.
//
// # The log
//
// A segment is preallocated and mapped, so an append is a copy that outlives the process. Each frame is one payload,
// and zeros follow the last. Before the first come two fields that are stored later than the header:
//
//	56     64         72       76      80
//	| base | checksum | synced | check | frames ...
//
// Base is the position of the first frame. Synced, unless zero, is an offset before which all of the log is known to
// be on the disk: the start of the last frame that a sync covered.
//
// # A torn tail, or damage
//
// The death of the process can leave the last frame unfinished. A power loss can leave any 512-byte sector that was
// not synced as it was earlier, ending in zeros, while later sectors and segments are whole. Either way bytes are
// missing, and none is wrong. So the log ends at a bad frame, and all after it is dropped, only if it is not before a
// synced offset and has lost bytes to zeros or to the end of the file, at the end of the data or of a sector. Anything
// else is damage, which [Open] refuses and [Salvage] skips.
package disk

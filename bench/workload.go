package main

import (
	"encoding/binary"
	"encoding/hex"
	"iter"
	"math"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	goroutines = 2
	keySize    = 16
	valueSize  = 64
	ttl        = time.Hour
	zipfSkew   = 0.99
	batchSize  = 256
)

var padding = strings.Repeat("v", valueSize-keySize)

// zipfTape returns ids below keys in a seeded order, a whole number of batches for each goroutine. Taking evenly spaced
// quantiles and shuffling them gives the exact distribution; math/rand's Zipf needs a skew above 1.
func zipfTape(keys int) []int64 {
	const unit = goroutines * batchSize
	length := (max(4*keys, min(32*keys, 1<<18)) + unit - 1) / unit * unit
	cumulative := make([]float64, keys)
	var total float64
	for rank := range cumulative {
		total += math.Pow(float64(rank+1), -zipfSkew)
		cumulative[rank] = total
	}
	random := rand.New(rand.NewPCG(1, 2)) // every entrant must get the same tape
	// Caches are filled in the order of ids, so without this the hot entries would be neighbours in memory.
	idOfRank := random.Perm(keys)
	tape := make([]int64, length)
	rank := 0
	for i := range tape {
		for cumulative[rank] < (float64(i)+0.5)/float64(length)*total {
			rank++
		}
		tape[i] = int64(idOfRank[rank])
	}
	random.Shuffle(length, func(i, j int) { tape[i], tape[j] = tape[j], tape[i] })
	return tape
}

// cycle shares a tape of the given length among the goroutines. Each plays its part over and over, a batch a step.
func cycle(length int, play func(from, to int) tally) []step {
	steps := make([]step, goroutines)
	part := length / goroutines
	for g := range steps {
		at := 0
		steps[g] = func() tally {
			from := g*part + at
			at = (at + batchSize) % part
			return play(from, from+batchSize)
		}
	}
	return steps
}

// A script is operations on string keys. The keys lie end to end in the order of use, so fetching the next one never
// misses the CPU's cache, and a read's key is a different string from the stored one, as in a real program.
type script struct {
	keys   string
	writes []bool
	// held, if set, is the value of every write.
	held string
}

func newScript(ids []int64, writeShare float64) script {
	random := rand.New(rand.NewPCG(3, 4)) // every entrant must get the same script
	keys := make([]byte, 0, len(ids)*keySize)
	writes := make([]bool, len(ids))
	for i, id := range ids {
		keys = appendKey(keys, id)
		writes[i] = random.Float64() < writeShare
	}
	return script{keys: string(keys), writes: writes}
}

func appendKey(dst []byte, id int64) []byte {
	var raw [keySize / 2]byte
	binary.BigEndian.PutUint64(raw[:], uint64(id))
	return hex.AppendEncode(dst, raw[:])
}

func (s script) slice(from, to int) script {
	return script{s.keys[from*keySize : to*keySize], s.writes[from:to], s.held}
}

func (s *script) key(i int) string { return s.keys[i*keySize:][:keySize] }

// value returns what a write of key stores. A real caller has just read or built its value, so every entrant pays for
// a new string here. Seawall's Set and fastcache then copy it; the others keep the caller's pointer.
func (s *script) value(key string) string {
	if s.held != "" {
		return s.held
	}
	return key + padding
}

// read counts the result of a read and returns found. It looks at the value's bytes, as a caller would.
func (t *tally) read(key, value string, found bool) bool {
	if !found {
		t.Misses++
	} else if len(value) != valueSize || value[:keySize] != key[:keySize] {
		t.Wrong++
	}
	return found
}

// A record is the 48-byte value that loaders return.
type record struct {
	ID     int64
	Fields [5]int64
}

func keyOf(id int) string { return string(appendKey(make([]byte, 0, keySize), int64(id))) }

func firstIDs(n int) []int64 {
	ids := make([]int64, n)
	for i := range ids {
		ids[i] = int64(i)
	}
	return ids
}

func idsBelow(n int) iter.Seq2[int64, error] {
	return func(yield func(int64, error) bool) {
		for id := int64(0); id < int64(n) && yield(id, nil); {
			id++
		}
	}
}

// forIDs calls do for each id below n, until it fails.
func forIDs(n int, do func(id int64) error) (err error) {
	for id := int64(0); id < int64(n) && err == nil; id++ {
		err = do(id)
	}
	return err
}

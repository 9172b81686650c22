package guard

// generationSize is the number of the latest hashes that a recent is sure to tell apart.
const generationSize = 1 << 14

// A recent remembers, in bounded memory, the highest stamp of each hash. What it forgets raises the stamp of every
// hash, so it errs only upwards.
type recent struct {
	young, old         map[uint64]int64
	youngest, youngOld int64 // the highest stamp in each
	floor              int64
}

func (r *recent) note(hash uint64, stamp int64) {
	if r.young == nil || len(r.young) == generationSize {
		r.floor = max(r.floor, r.youngOld)
		r.old, r.youngOld = r.young, r.youngest
		r.young = map[uint64]int64{}
	}
	r.young[hash] = max(r.young[hash], stamp)
	r.youngest = max(r.youngest, stamp)
}

// stamp returns the highest stamp of any of the hashes.
func (r *recent) stamp(hashes ...uint64) int64 {
	stamp := r.floor
	for _, hash := range hashes {
		stamp = max(stamp, r.young[hash], r.old[hash])
	}
	return stamp
}

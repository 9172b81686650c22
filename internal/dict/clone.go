package dict

// maxShared is the most names in a Dict that Share does not copy, which bounds what the next write has to.
const maxShared = 2048

// Clone returns a copy, or nil for nil. The two share their blocks, which are lent and so never written again. Each is
// charged for them in full, since either may outlive the other.
func (d *Dict) Clone() *Dict {
	if d == nil {
		return nil
	}
	d.lendAll()
	clone := &Dict{blocks: d.blocks, used: d.used}
	d.table.CloneTo(&clone.table)
	return clone
}

// Share is Clone for owners that call Own before each write. It may return d itself, which then never changes again,
// not even when it is read, so its owners need no common lock.
func (d *Dict) Share() *Dict {
	if d.Len() > maxShared {
		return d.Clone()
	}
	if !d.shared {
		d.lendAll()
		d.shared = true
	}
	return d
}

// Own returns d, or a copy if d is shared.
func (d *Dict) Own() *Dict {
	if d.shared {
		return d.Clone()
	}
	return d
}

func (d *Dict) lendAll() {
	if !d.shared {
		for b := range d.table.All {
			d.lend(b)
		}
	}
}

// Clone returns a copy.
func (d *Deadlines) Clone() Deadlines { return Deadlines{d.names.Clone(), d.next} }

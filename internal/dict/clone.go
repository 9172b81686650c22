package dict

// Clone returns a copy, or nil for nil. The two share their blocks, which are lent and so never written again. Each is
// charged for them in full, since either may outlive the other.
func (d *Dict) Clone() *Dict {
	if d == nil {
		return nil
	}
	for b := range d.table.All {
		b.lend()
	}
	clone := &Dict{blocks: d.blocks}
	d.table.CloneTo(&clone.table)
	return clone
}

// Clone returns a copy.
func (d *Deadlines) Clone() Deadlines { return Deadlines{d.names.Clone(), d.next} }

// Presize readies a new Dict for n names.
func (d *Dict) Presize(n int) { d.table.Presize(n) }

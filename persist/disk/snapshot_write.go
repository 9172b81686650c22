package disk

import (
	"context"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sync/errgroup"
)

const (
	firstBlock = 1 << iota
	lastBlock
	endMarker

	blockHeaderSize = 5
	maxBlock        = 1 << 20 // before compression
	maxBlockBody    = maxBlock + 1<<10
	maxExpansion    = 64
)

// A source emits payloads, and a sink takes them.
type (
	sink   = func(payload []byte) error
	source = func(emit sink) error
)

// Backup writes a snapshot of state to w, which it may call from another goroutine. It needs no directory.
func Backup(w io.Writer, state State) error {
	_, err := writeSnapshot(w, &header{}, func(emit sink) error {
		return state.Snapshot(func() error { return nil }, emit)
	})
	return err
}

type block struct {
	flags byte
	data  []byte
}

// writeSnapshot compresses and writes in another goroutine while payloads runs, and returns their total size. It does
// not look at h before the first payload, or their end.
func writeSnapshot(w io.Writer, h *header, payloads source) (size uint64, err error) {
	const depth = 4
	full, free := make(chan block, depth), make(chan []byte, depth)
	for range depth {
		free <- nil
	}
	writer, ctx := errgroup.WithContext(context.Background())
	writer.Go(func() error {
		out := blockWriter{w: w, header: h, salt: rand.Uint64()}
		for b := range full {
			if err := out.write(b); err != nil {
				return err
			}
			free <- b.data
		}
		return nil
	})
	send := func(flags byte, data []byte) error {
		select {
		case buf := <-free:
			full <- block{flags, append(buf[:0], data...)}
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	defer func() {
		close(full)
		if failure := writer.Wait(); failure != nil {
			err = failure
		}
	}()
	err = payloads(func(payload []byte) error {
		size += uint64(len(payload))
		flags := byte(firstBlock)
		for ; len(payload) > maxBlock; flags, payload = 0, payload[maxBlock:] {
			if err := send(flags, payload[:maxBlock]); err != nil {
				return err
			}
		}
		return send(flags|lastBlock, payload)
	})
	if err == nil {
		err = send(endMarker, nil)
	}
	return size, err
}

type blockWriter struct {
	w      io.Writer
	header *header
	salt   uint64
	offset int64
	buf    []byte
}

func (o *blockWriter) write(b block) error {
	buf := o.buf[:0]
	if o.offset == 0 {
		h := *o.header
		h.salt = o.salt
		buf = append(buf, h.encode(snapshotMagic)...)
	}
	start := len(buf)
	body := start + frameHeaderSize
	data := body + blockHeaderSize
	buf = slices.Grow(buf, data+s2.MaxEncodedLen(len(b.data)))[:body+1]
	if buf[body] = b.flags; b.flags != endMarker {
		packed := len(s2.Encode(buf[data:cap(buf)], b.data))
		buf = buf[:data+max(packed, len(b.data)/maxExpansion)]
		le.PutUint32(buf[body+1:], uint32(packed))
		clear(buf[data+packed:])
	}
	describe(buf[body:]).encode(buf[start:], o.salt, o.offset+int64(start))
	o.buf = buf
	o.offset += int64(len(buf))
	n, err := o.w.Write(buf)
	if err == nil && n < len(buf) {
		return io.ErrShortWrite
	}
	return err
}
